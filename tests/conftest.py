import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of outside studies, annotation and format examples."""
    folder = os.environ.get("REPORTGEN_TEST_DATA")
    if not folder:
        pytest.skip("REPORTGEN_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def rscript():
    path = shutil.which("Rscript")
    if not path:
        pytest.skip("R is not installed")
    return path


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With REPORTGEN_REQUIRE_ALL, as in CI, a test that lacks a tool or its data fails."""
    report = yield
    if report.skipped and os.environ.get("REPORTGEN_REQUIRE_ALL"):
        report.outcome, report.longrepr = "failed", f"CI may not skip this. {report.longrepr[2]}"
    return report
