"""The drag, an upload, a reload and the offline lab in Firefox and WebKit, through WebDriver."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from featcore import match_pair

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:setting remote_server_addr")]
COUNTS = """return ["kept", "kept-correct", "kept-incorrect"].map(
    (id) => Number(document.querySelector(`[data-testid=${id}]`)?.textContent || NaN))"""


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


def firefox(running):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or program("firefox")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit(running):
    """Its test browser has no headless mode, so it gets a screen of its own."""
    command = [
        program("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
    ]
    screen = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    running.callback(screen.terminate)
    env = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"), env=env)
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


@pytest.fixture(params=[firefox, webkit])
def driver(request):
    with ExitStack() as running:
        started = running.enter_context(request.param(running))
        started.set_window_size(1366, 850)
        started.implicitly_wait(30)
        yield started


def expect_counts(driver, result):
    wanted = [result.kept, result.kept_correct, result.kept_incorrect]
    WebDriverWait(driver, 40, 0.1).until(lambda _: driver.execute_script(COUNTS) == wanted)


def drag(driver, evaluation):
    """The counts must follow while the button is still down."""
    slider = driver.find_element("css selector", "[data-slider]")
    hand = webdriver.ActionChains(driver, 50)
    hand.move_to_element(slider).click_and_hold().move_by_offset(30, 0).move_by_offset(
        30, 0
    ).perform()
    WebDriverWait(driver, 10, 0.1).until(lambda _: 0.55 < float(slider.get_property("value")) < 0.7)
    result = evaluation.at(float(slider.get_property("value")))
    expect_counts(driver, result)
    hand.release().perform()
    return result


def test_a_visit(driver, server, planar, tmp_path, featcore):
    driver.get(server.url)
    driver.find_element("css selector", ".barlayer")
    files = driver.find_element("css selector", "input[type=file]")
    driver.execute_script("arguments[0].style.cssText = 'display: block'", files)
    files.send_keys("\n".join(map(str, planar[:2])))
    result = match_pair(*planar[:2])
    expect_counts(driver, result)
    dragged = drag(driver, result.evaluation)
    WebDriverWait(driver, 10, 0.1).until(lambda _: "threshold" in driver.current_url)
    driver.refresh()
    expect_counts(driver, dragged)

    featcore("match", *planar[:2], "--html", tmp_path / "lab.html")
    driver.get((tmp_path / "lab.html").as_uri())
    expect_counts(driver, result)
    driver.find_element("css selector", ".barlayer")
    drag(driver, result.evaluation)
