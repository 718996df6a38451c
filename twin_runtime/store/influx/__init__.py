"""The copy in InfluxDB, for dashboards. It can always be made again from the record."""
