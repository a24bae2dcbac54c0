"""`fetch` against a server on loopback. Every call names that server as its mirror."""

import gzip
import hashlib
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reportgen.commands import fetch as fetching
from reportgen.errors import InputError, ReportgenError
from tests.readers.annotation.made import GAF, GENE_INFO, OBO, PROPAGATED, REACTOME, members, read

FILES = {
    "go-basic.obo": OBO.encode(),
    "MOUSE-mod.gaf.gz": gzip.compress(GAF.encode()),
    "Mus_musculus.gene_info.gz": gzip.compress(GENE_INFO.encode()),
    "NCBI2Reactome_All_Levels.txt": REACTOME.encode(),
}
GENES, REACTOME_FILE = "Mus_musculus.gene_info.gz", "NCBI2Reactome_All_Levels.txt"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        name = self.path.partition("?")[0].rpartition("/")[2]
        self.server.requests[name] += 1
        body = self.server.files[name]
        fault = (self.server.faults.get(name) or [None]).pop(0)
        if fault == "silence":
            self.server.finished.wait()
            return
        if fault == "error page":
            body = b"<html>\n<p>Try again later</p>\n</html>\n"
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Last-Modified", "Tue, 05 Mar 2024 10:00:00 GMT")
        if fault != "cut, with no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-9] if str(fault).startswith("cut") else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = dict(FILES), {}, Counter()
        server.paths = []
        server.finished = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    def run(organism="mouse", timeout=30, **options):
        options = {"mirror": server.url, "retries": fetching.Retries(timeout, (0, 0)), **options}
        return fetching.fetch(organism, tmp_path, **options)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_fetched_folder_is_an_annotation_with_its_releases(fetch, tmp_path):
    seen = []
    fetch(progress=lambda *report: seen.append(report))
    annotation = read(directory=tmp_path, sources=["GO", "Reactome"])
    assert members(annotation) == PROPAGATED | {"R-MMU-1": {"Aa1", "Bb2"}}
    assert annotation.organism == "mouse"
    assert {r.version for r in annotation.releases} == {"2024-01-17", "2024-01-18", "2024-03-05"}
    assert ("go-basic.obo", len(OBO), len(OBO)) in seen
    recorded = json.loads((tmp_path / "manifest.json").read_text())["files"]["reactome"]
    assert recorded["downloaded_sha256"] == hashlib.sha256(FILES[REACTOME_FILE]).hexdigest()


def test_one_address_can_be_replaced_and_its_token_is_not_recorded(fetch, server, tmp_path):
    server.files["mine.obo"] = OBO.replace("2024-01-17", "2030-01-01").encode()
    fetch(addresses={"ontology": f"{server.url}/mine.obo?token=secret"})
    assert read(directory=tmp_path).releases[0].version == "2030-01-01"
    assert "secret" not in (tmp_path / "manifest.json").read_text()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("fault", [503, "cut", "cut, with no length", "error page"])
def test_a_passing_fault_is_retried(fetch, server, tmp_path, name, fault):
    server.faults[name] = [fault]
    fetch()
    assert server.requests[name] == 2


@pytest.mark.parametrize(
    ("fault", "message", "attempts"),
    [(404, "answered 404", 1), ("cut", "cut short", 3), ("error page", "not the expected", 3)],
)
def test_a_failure_leaves_the_last_download_whole(
    fetch, server, tmp_path, fault, message, attempts
):
    fetch()
    before = contents(tmp_path)
    server.files["go-basic.obo"] = OBO.replace("2024-01-17", "2030-01-01").encode()
    server.faults[GENES] = [fault] * 3
    with pytest.raises(ReportgenError, match=message):
        fetch()
    assert server.requests[GENES] == 1 + attempts
    assert contents(tmp_path) == before
    server.faults.clear()
    fetch()
    assert read(directory=tmp_path).releases[0].version == "2030-01-01"


@pytest.mark.parametrize("fault", [404, "cut"])
def test_a_failed_reactome_download_loses_nothing_else(fetch, server, tmp_path, fault):
    server.faults[REACTOME_FILE] = [fault] * 3
    assert "built-in Reactome" in " ".join(fetch())
    found = members(read(directory=tmp_path, sources=["GO", "Reactome"]))
    assert found.items() >= PROPAGATED.items()
    assert "REACTOME_BIOLOGICAL_OXIDATIONS" in found  # the made-up ids are real P450s'
    assert "NCBI2Reactome.txt.gz" not in contents(tmp_path)

    server.faults.clear()
    fetch()
    server.files["go-basic.obo"] = OBO.replace("2024-01-17", "2030-01-01").encode()
    server.faults[REACTOME_FILE] = [fault] * 3
    assert "earlier Reactome" in " ".join(fetch())
    annotation = read(directory=tmp_path, sources=["GO", "Reactome"])
    assert annotation.releases[0].version == "2030-01-01"
    assert members(annotation) == PROPAGATED | {"R-MMU-1": {"Aa1", "Bb2"}}


def test_the_built_in_sources_stand_beside_the_fetched_ones(fetch, server, tmp_path):
    server.files[GENES] = gzip.compress(GENE_INFO.replace("13106", "22059").encode())
    fetch()
    annotation = read(directory=tmp_path)
    found = members(annotation)
    assert {term: genes for term, genes in found.items() if term[:3] == "GO:"} == PROPAGATED
    assert found["HALLMARK_P53_PATHWAY"] == {"Ff6"}  # which now has the Entrez id of Trp53
    assert annotation.terms["source"].eq("Reactome").sum() == 1
    assert annotation.orthology.sources == ("CellType", "Hallmark", "TF", "WikiPathways", "miRNA")
    assert "TF" in set(annotation.drivers["source"])


@pytest.mark.parametrize("byte", [b"\xe9", b"\x81", b"\xff", b"\x00", b"\x1a"])
def test_a_stray_byte_in_a_gaf_does_no_harm(fetch, server, tmp_path, byte):
    stray = GAF.encode().replace(b" name", b" na" + byte + b"me", 1)
    server.files["MOUSE-mod.gaf.gz"] = gzip.compress(stray)
    fetch()
    assert members(read(directory=tmp_path, sources=["GO"])) == PROPAGATED


def test_a_mirrors_query_goes_with_each_request_and_is_not_recorded(fetch, server, tmp_path):
    printed = fetch(mirror=f"{server.url}/go/?sig=se/cret%3D&v=1")
    assert sorted(server.paths) == sorted(f"/go/{name}?sig=se/cret%3D&v=1" for name in FILES)
    assert "cret" not in (tmp_path / "manifest.json").read_text() + "".join(printed)


def test_a_silent_server_times_out(fetch, server, tmp_path):
    server.faults["go-basic.obo"] = ["silence"] * 3
    with pytest.raises(ReportgenError, match="timed out"):
        fetch(timeout=0.05)
    assert contents(tmp_path) == {}


def test_another_organisms_file_is_not_kept(fetch, server):
    server.files["MOUSE-mod.gaf.gz"] = gzip.compress(GAF.replace(":10090", ":9606").encode())
    with pytest.raises(ReportgenError, match="no rows for taxon 10090"):
        fetch()


def test_a_download_past_the_limit_is_stopped(fetch, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_DOWNLOAD_BYTES", 100)
    with pytest.raises(ReportgenError, match="larger than 100 bytes"):
        fetch()


def test_mistakes_are_refused_before_any_request(fetch, server, tmp_path):
    with pytest.raises(InputError, match='Did you mean "mouse"'):
        fetch("mose")
    with pytest.raises(InputError, match="It is built in"):
        fetch("macaque")
    with pytest.raises(InputError, match='Did you mean "genes"'):
        fetch(addresses={"gene": server.url})
    with pytest.raises(InputError, match="not a web address"):
        fetch(addresses={"genes": "genes.gz"})
    (tmp_path / "go-basic.obo").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        fetch()
    assert not server.requests


def test_a_changed_or_foreign_folder_is_refused(fetch, tmp_path):
    with pytest.raises(InputError, match="not a folder with a manifest"):
        read(directory=tmp_path)
    fetch()
    (tmp_path / "go-basic.obo").write_text(OBO + "\n")
    with pytest.raises(InputError, match=r"go-basic\.obo: It is missing, or has changed"):
        read(directory=tmp_path)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="later version"):
        read(directory=tmp_path)


def test_real_human_files_are_fetched_and_read(fetch, server, tmp_path, data):
    folder = data / "annotation-human"
    server.files |= {
        "go-basic.obo": gzip.decompress((folder / "go-basic.obo.gz").read_bytes()),
        "HUMAN-uniprot.gaf.gz": (folder / "human.exported.gaf.gz").read_bytes(),
        "Homo_sapiens.gene_info.gz": (folder / "Homo_sapiens.gene_info.gz").read_bytes(),
    }
    fetch("human")
    found = members(read(["ENSG00000141510"], directory=tmp_path, propagation="direct"))
    assert found["R-HSA-1"] == {"TP53"}
    assert "TP53" in found["GO:0005634"]
