"""tenon explain --html, in a real browser."""

import os

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.helpers import PARTIAL, cli, model, ones, rnd, save
from tools import toolchain

NAMES = [
    "<script>document.title = 'ran'</script>",
    '"><img src=x onerror="document.title = \'ran\'">',
    "</td></table><!-- &amp; {0} café",
    "x" * 500,
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    prefix = toolchain.environment("browser")
    options = webdriver.FirefoxOptions()
    options.binary_location = str(prefix / "bin/FirefoxApp/firefox")
    options.add_argument("--headless")
    environment = {
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "HOME": str(tmp_path_factory.mktemp("home")),
    }
    service = webdriver.FirefoxService(
        str(prefix / "bin/geckodriver"), env=os.environ | environment
    )
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1100, 900)
        yield driver


def texts(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def test_the_page_shows_partitions_reasons_and_times(browser, tmp_path):
    body = "a = Relu(x) p = MatMul(a, w) n = Neg(p) y = Add(a, n)"
    proto = model(body, {"x": ones(64, 64)}, "y", {"w": rnd(64, 64)}, dynamic=False)
    for node, name in zip(proto.graph.node, NAMES, strict=True):
        node.name = name
    path, page = save(proto, tmp_path / "<b>&.onnx"), tmp_path / "page.html"
    cli("explain", path, "-p", PARTIAL, "--html", page)
    browser.get(page.as_uri())

    assert browser.title == "<b>&.onnx"
    assert texts(browser, "td.node") == NAMES
    assert not browser.find_elements(By.CSS_SELECTOR, "script, img, b, link, [src]")
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")

    boxes = browser.find_elements(By.CSS_SELECTOR, "rect.partition")
    assert all(box.is_displayed() for box in boxes)
    first, second, third = (box.get_attribute("fill") for box in boxes)
    assert first == third != second
    assert len(browser.find_elements(By.CSS_SELECTOR, "path.flow")) == 3
    labels = texts(browser, "svg text")
    assert labels[2] == "1 · cpu · 2 nodes: MatMul, Neg"
    assert all(float(label.removesuffix(" ms")) > 0 for label in labels[1::2])
    assert "partial MatMul not one of its operators 1" in texts(browser, "#declined tr")
    assert texts(browser, "details:nth-of-type(2) tr:nth-child(2) td")[3].endswith(" ms")


def test_a_model_that_cannot_run_gets_a_page_without_times(browser, tmp_path):
    proto = model("a = Relu(x) y = odd.Op(a)", {"x": ones(2)})
    proto.graph.node[1].op_type = "<i>Op"
    page = tmp_path / "page.html"
    cli("explain", save(proto, tmp_path / "m.onnx"), "--html", page, status=1)
    browser.get(page.as_uri())
    assert texts(browser, "h1 + p")[0].startswith("There are no times")
    assert "1 · (none) · 1 node: odd.<i>Op" in texts(browser, "svg text")
    assert not browser.find_elements(By.TAG_NAME, "i")
