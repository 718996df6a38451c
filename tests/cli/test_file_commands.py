from tests.device_adapters.made_up import write
from tests.device_adapters.test_contract import SAMPLES
from tests.served import Site, twin

FORM = "Spieler;Datum;Muskelkater\nanna;14.05.2026;5\n"


def test_export_after_import_equals_convert_for_every_format(tmp_path):
    files = {f"anna/{name}": content for name, (_, content) in SAMPLES.items() if name != "rapids"}
    folder, site = write(tmp_path / "in", files), Site(tmp_path / "data")
    site.add_team("t", ["anna"], zone="Europe/Oslo")
    for _ in range(2):
        site.twin("import", "t", folder, "--athlete-folders")
    converted = twin("convert", folder, "--athlete-folders", "--timezone", "Europe/Oslo").stdout
    assert site.twin("export", "t").stdout == converted
    assert len(converted.split()) == 4


def test_a_club_states_its_columns_and_scales_once(tmp_path):
    folder = write(tmp_path, {"may.csv": FORM, "june.csv": FORM.replace("14.05", "14.06")})
    site = Site(tmp_path / "data")
    site.add_team("t", ["anna"])
    column = ["--column", "Muskelkater=soreness"]
    assert (
        "--scale soreness="
        in site.twin("import", "t", folder / "may.csv", *column, check=False).stderr
    )
    stated = [*column, "--scale", "soreness=5..1", "--save-mapping", folder / "club.toml"]
    site.twin("import", "t", folder / "may.csv", *stated)
    site.twin("import", "t", folder / "june.csv")
    rows = ["anna,2026-05-14,soreness,1", "anna,2026-06-14,soreness,1"]
    assert site.twin("export", "t").stdout.split()[1:] == rows
    converted = twin("convert", folder / "june.csv", "--mapping", folder / "club.toml")
    assert converted.stdout.split()[1:] == rows[1:]
