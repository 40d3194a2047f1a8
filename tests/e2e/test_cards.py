"""What administrators exchange to join sites, with no daemon running. north runs the hub."""

import base64
import re
import shutil

import pytest


class Site:
    def __init__(self, system, name, user=None):
        self.system, self.name = system, name
        self.logins = system.work / name / "bus"
        self.card, self.hub = self.logins / f"{name}.card", system.work / name / "hub"
        conf = system.write(f"{name}.conf", f"ClusterName={name}-a\nSiteName={name}\nBusLogins={self.logins}\n"
                                            f"SlurmUser={user or system.out('id', '-un')}\n"
                                            f"StateSaveLocation={system.work / name}/state\n")
        self.env = {"SLURM_CONF": str(conf)}

    def does(self, *words):
        return self.system.out("skerry", "site", *words, env=self.env)

    def files(self):
        return {path: path.read_bytes() for path in self.logins.parent.rglob("*") if path.is_file()}

    def refuses(self, *words, env=None):
        files = self.files()
        complaint = self.system.fails("skerry", "site", *words, env=self.env | (env or {}))
        assert self.files() == files
        return complaint

    def grants(self, peer):
        return (self.logins / f"peers/{peer.name}.conf").read_text()


def key_in(output):
    return re.search(r"^Key: ((?:\w{4}:){7}\w{4})$", output, re.M)[1]


@pytest.fixture
def north(offline):
    site = Site(offline, "north")
    site.key = key_in(site.does("init", "--dbd", "--hub=hub.example.org:7000"))
    return site


@pytest.fixture
def south(offline):
    site = Site(offline, "south")
    site.key = key_in(site.does("init"))
    return site


@pytest.fixture
def invitation(north, south):
    assert key_in(north.does("invite", south.card, "--users=same", "--min-uid=2000")) == south.key
    return north.hub / "south.invitation"


def test_one_command_at_each_site_links_and_trusts(north, south, invitation):
    assert "to trust that site" in south.does("join", invitation)
    assert not (south.logins / "peers").exists()
    assert key_in(south.does("join", invitation, "--users=ann")) == north.key
    assert "Users=ann\n" in south.grants(north) and "RunsDbd=Yes" in south.grants(north)
    assert "Users=same\n" in north.grants(south)
    for site in (north, south):
        assert "tls://hub.example.org:7000" in (site.logins / "hub.conf").read_text()
        assert f"CN={site.name}." in (north.hub / "nats.conf").read_text()
    assert "runs no hub" in south.refuses("invite", north.card)


@pytest.mark.root
def test_root_acts_as_the_daemons_user_but_reads_its_own_files(offline, south):
    site = Site(offline, "north", "nobody")
    site.logins.mkdir(parents=True)
    shutil.chown(site.logins, "nobody")
    private = offline.write("private.card", south.card.read_text())
    private.chmod(0o600)
    site.does("init", "--hub=north")
    site.does("invite", private)
    offline.out("skerry", "hub", "admit", site.hub, private)
    offline.out("skerry", "hub", "rotate", site.hub)
    assert {path.owner() for path in site.files()} == {"nobody"}


def test_a_repeated_init_keeps_what_it_was_told(north, south, invitation):
    def claims(*options):
        north.does("init", *options)
        return re.findall(r"^(?:Clusters|RunsDbd)=(.*)", north.card.read_text(), re.M)

    assert claims("--clusters=north-a,north-b") == claims() == ["north-a,north-b", "Yes"]
    assert claims("--no-dbd") == claims() == ["north-a,north-b", "No"]
    assert claims("--clusters=north-a", "--hub=other.example.org") == ["north-a", "No"]
    assert "tls://other.example.org:7000" in (north.logins / "hub.conf").read_text()
    assert "both claim" in north.refuses("init", "--clusters=south-a")
    assert '"a b" is not a name' in north.refuses("init", "--clusters=north-a,a b")
    assert "not both" in north.refuses("init", "--dbd", "--no-dbd")
    assert "http" in north.refuses("init", "--dbd", "--hub=north:http")
    north.system.out("skerry", "hub", "init", north.hub, "other.example.org", "--listen=127.0.0.1")
    north.system.out("skerry", "hub", "init", north.hub, "other.example.org")
    assert 'host: "127.0.0.1"\n  port: 7000\n' in (north.hub / "nats.conf").read_text()
    for port in ("0", "65536"):
        assert port in north.system.fails("skerry", "hub", "init", north.hub, "north", f"--port={port}")


def test_a_pinned_key_changes_only_on_the_administrators_word(north, south, invitation):
    for option, users, min_uid in [("keep-grants", "same", 2000), ("drop-grants", "nobody", 1000)]:
        pinned = south.key
        (south.logins / "signing.key").unlink()
        south.key = key_in(south.does("init"))
        for action in ("trust", "invite"):
            complaint = north.refuses(action, south.card)
            assert pinned in complaint and south.key in complaint and "--replace-key" in complaint
        said = north.does("trust", south.card, f"--replace-key={option}")
        assert key_in(said) == south.key and f"Changed the key from {pinned}, on your word" in said
        assert f"Users: {users}\n" in said and f"MinUid={min_uid}\n" in north.grants(south)
    assert "Changed Users from same to none" in said
    assert "neither" in north.refuses("trust", south.card, "--replace-key=yes")


def test_dropping_the_grants_does_not_depend_on_how_the_key_changed(north, south, invitation):
    south.does("rotate", "key")
    assert "Users: nobody" in north.does("trust", south.card, "--replace-key=drop-grants")


def test_a_hub_does_not_give_a_sites_place_to_its_namesake(offline, north, south):
    def admit(run):
        return run("skerry", "hub", "admit", north.hub, south.card)

    admit(offline.out)
    south.does("rotate", "key", "link")
    admit(offline.out)
    (south.logins / "signing.key").unlink()
    south.does("init")
    admit(offline.out)

    shutil.rmtree(south.logins)
    south.does("init")
    files = north.files()
    for complaint in (admit(offline.fails), north.refuses("invite", south.card)):
        assert 'has another site called "south"' in complaint and "skerry hub expel" in complaint
    assert north.files() == files
    offline.out("skerry", "hub", "expel", north.hub, "south")
    admit(offline.out)


def test_a_copy_of_the_folder_is_not_set_up_or_rotated_by_itself(south):
    (south.logins / "authority.key").unlink()
    for what in ([], ["logins"], ["key"]):
        assert "run this on the host that has it" in south.refuses("rotate", *what)
    for name in ("south.card", "signing.key", "ctld.login"):
        (south.logins / name).unlink()
    assert "run this on the host that has it" in south.refuses("init")
    (south.logins / "authority.pem").unlink()  # as on the bus's host under 0.1.0
    assert "run this on the host that has it" in south.refuses("init")


def test_nothing_is_rotated_unless_all_can_be(south):
    south.card.unlink()
    assert "south.card" in south.refuses("rotate", "logins", "key")


def test_or_by_a_card_that_the_old_key_signed(offline, north, south, invitation):
    stale = offline.write("stale.card", south.card.read_text())
    south.does("rotate", "key")
    south.does("rotate", "key")
    south.does("init", "--clusters=south-a,south-b")
    said = north.does("trust", south.card)
    assert f"Changed the key from {south.key}, which signed the new one" in said and "Users: same" in said
    assert "Changed Clusters from south-a to south-a,south-b" in said
    assert "Changed nothing" in north.does("trust", south.card)
    assert "has since rotated" in north.refuses("trust", stale)
    assert north.does("trust", "south", "--users=ann").endswith("Users: ann\nChanged Users from same to ann")


def test_a_bad_card_is_refused_with_the_cause(offline, north, south, invitation):
    whole = south.card.read_text()
    cards = [("", "lacks Site"), ("\0\1", "NUL"), (invitation.read_text(), "not a site's card"),
             (whole + whole, "given twice"), (whole + "Colour=red\n", "Colour does not belong"),
             (f"Include {south.card}\n", "Include does not belong"),
             (whole.replace("south-a", "south-z"), "does not match its Signature"),
             (whole.partition("LinkKey")[0], "does not match its Signature"),
             (re.sub("Signature=.*", "", whole).replace("south-a", "south/a"), '"south/a" is not a name'),
             (re.sub("SigningKey=..", "SigningKey=", whole), "64 hexadecimal digits"),
             (re.sub("Expires=.*", "Expires=soon", whole), "not a date"),
             (re.sub("Expires=.*", "Expires=2020-01-01", whole), "expired on 2020-01-01"),
             (north.card.read_text(), "as this one is")]
    for text, cause in cards:
        for action in ("trust", "invite"):
            assert cause in north.refuses(action, offline.write("bad.card", text), "--users=ann")
    assert "expired on" in north.refuses("trust", south.card, env=offline.days_ahead(32))
    assert "No such file" in north.refuses("trust", "east")
    assert "many" in north.refuses("invite", south.card, "--min-uid=many")
    assert "expired on" in offline.fails("skerry", "hub", "admit", north.hub, offline.write("old.card", cards[-2][0]))


def test_a_bad_invitation_is_refused_with_the_cause(offline, north, south, invitation):
    whole = invitation.read_text()
    offline.out("skerry", "hub", "init", "elsewhere", "elsewhere.example.org")
    other = offline.out("skerry", "hub", "admit", "elsewhere", south.card)
    altered = base64.b64encode(north.card.read_bytes().replace(b"north-a", b"north-z")).decode()
    texts = [("", "not an invitation"), (south.card.read_text(), "not an invitation"),
             (whole[:-40], "SiteCertificate is damaged"), (whole.partition("SiteCertificate")[0], "not all of one"),
             (whole.replace("Site=south", "Site=east"), 'for site "east"'),
             (re.sub("Expires=.*", "Expires=2020-01-01", whole), "expired on 2020-01-01"),
             (re.sub("HubCertificate=.*", re.search("HubCertificate=.*", other)[0], whole), "do not belong together"),
             (re.sub("Card=.*", f"Card={altered}", whole), "does not match its Signature"),
             (other, "holds no card")]
    for text, cause in texts:
        assert cause in south.refuses("join", offline.write("bad.invitation", text), "--users=same")
    assert "expired on" in south.refuses("join", invitation, env=offline.days_ahead(32))


def test_they_work_as_an_editor_or_the_last_release_left_them(offline, north, south, invitation):
    def resaved(path):
        return offline.write("resaved", "\ufeff\r\n" + path.read_text().replace("\n", " \r\n\r\n"))

    def undated(path):
        return offline.write("undated", re.sub("(?m)^(Expires|Signature|Card)=.*\n", "", path.read_text()))

    for form in (resaved, undated):
        assert "Changed nothing" in north.does("invite", form(south.card))
        assert "hub.example.org" in south.does("join", form(invitation))
    assert key_in(south.does("join", resaved(invitation), "--trust")) == north.key
