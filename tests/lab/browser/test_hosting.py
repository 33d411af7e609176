import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.lab import free_port, serve, wait_for
from featcore import match_pair

NGINX = shutil.which("nginx", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")


@pytest.mark.skipif(not NGINX and not os.environ.get("CI"), reason="needs nginx")
@pytest.mark.slow
def test_the_documented_replicas_behind_nginx(visit, planar, tmp_path):
    a, b, _ = planar
    port, site = free_port(), (Path(__file__).parents[3] / "docs" / "nginx.conf").read_text()
    with ExitStack() as running:
        for documented in ("127.0.0.1:8601", "127.0.0.1:8602"):
            replica = running.enter_context(serve("--server.baseUrlPath=lab"))
            site = site.replace(documented, replica.url.removeprefix("http://"))
        site = site.replace("listen 8080", f"listen 127.0.0.1:{port}")
        paths = "".join(
            f"{kind}_temp_path temp;"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {paths} {site} }}"
        )
        nginx = running.enter_context(
            subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        )
        running.callback(nginx.terminate)
        wait_for(port)

        expected = match_pair(a, b, threshold=0.6)
        for _ in range(4):  # without the cookie, half of all uploads would reach the wrong replica
            lab = visit("/lab/roc?methods=sift", url=f"http://127.0.0.1:{port}")
            lab.upload("drop in both", a, b)
            expect(lab.page.get_by_text("Estimated homography key")).to_be_visible()
            lab.go_to("Matching")
            lab.page.wait_for_selector(".barlayer")
            lab.type_threshold(0.6)
            lab.expect_counts(expected)
        assert lab.download("Matches as CSV").read_text().startswith("x_a,")
