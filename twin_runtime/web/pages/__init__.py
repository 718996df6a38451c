"""The web app: pages drawn on the server, for coaches and athletes."""
