"""Debian's Maven, offline, on a project of two modules: one with JUnit 4 and one with JUnit 5."""

import pytest

from tests.support.toolchains import measured, use_maven

pytestmark = pytest.mark.slow


def coordinates(name):
    keys = ("groupId", "artifactId", "version")
    return "".join(f"<{key}>{it}</{key}>" for key, it in zip(keys, name.split(":"), strict=True))


def pom(body):
    return f"<project><modelVersion>4.0.0</modelVersion>{body}</project>\n"


def module(name, dependency):
    return pom(
        f"<parent>{coordinates('shop:all:1')}</parent><artifactId>{name}</artifactId>"
        f"<dependencies><dependency>{coordinates(dependency)}</dependency></dependencies>"
    )


CALC = "core/src/main/java/shop/Calc.java"
CALC_TEST = "core/src/test/java/shop/CalcTest.java"
TILL_TEST = "till/src/test/java/shop/TillTest.java"
SHOP = {
    ".gitignore": "target\n",
    "pom.xml": pom(
        f"{coordinates('shop:all:1')}<packaging>pom</packaging>"
        "<properties><maven.compiler.source>11</maven.compiler.source>"
        "<maven.compiler.target>11</maven.compiler.target></properties>"
        "<modules><module>core</module><module>till</module></modules><build><plugins><plugin>"
        f"{coordinates('org.apache.maven.plugins:maven-surefire-plugin:2.22.3')}"
        "</plugin></plugins></build>"
    ),
    "core/pom.xml": module("core", "junit:junit:4.x"),
    "till/pom.xml": module("till", "org.junit.jupiter:junit-jupiter-engine:debian"),
    CALC: "package shop;\nclass Calc { static int add(int a, int b) { return a + b; } }\n",
    CALC_TEST: """
        package shop;
        import org.junit.*;
        public class CalcTest {
            @Test public void adds() { Assert.assertEquals(3, Calc.add(1, 2)); }
            @Test public void fails() { Assert.fail("\\u001b[31mcaf\\u00e9 <&>"); }
            @Test @Ignore public void later() {}
        }
    """,
    TILL_TEST: """
        package shop;
        import org.junit.jupiter.api.*;
        class TillTest {
            @Test void opens() {}
            @Nested class Empty { @Test void closes() {} }
        }
    """,
}


@pytest.fixture
def shop(project):
    use_maven(project)
    return project.create(SHOP)


def test_every_module_is_read_past_a_failure(shop):
    found = measured(shop, "mvn test", seed=42)
    assert sorted((case.id, case.outcome, case.path, case.line) for case in found.cases) == [
        ("shop.CalcTest::adds", "passed", CALC_TEST, 4),
        ("shop.CalcTest::fails", "failed", CALC_TEST, 5),
        ("shop.CalcTest::later", "skipped", CALC_TEST, 6),
        ("shop.TillTest$Empty::closes", "passed", TILL_TEST, 5),
        ("shop.TillTest::opens", "passed", TILL_TEST, 4),
    ]


@pytest.mark.parametrize(
    ("body", "said"),
    [("return a +;", "COMPILATION ERROR"), ("System.exit(0); return 0;", "forked VM terminated")],
)
def test_a_build_that_breaks_or_a_fork_that_dies_is_no_measurement(shop, body, said):
    shop.commit({CALC: SHOP[CALC].replace("return a + b;", body)})
    found = measured(shop, "mvn test")
    assert found.reason
    assert said in found.log


def test_check_needs_no_config(shop):
    shop.commit({".mvn/maven.config": "-DforkCount=0"})  # this Surefire idles for 10 s after a fork
    result = shop.check({CALC: SHOP[CALC].replace("a + b", "a - b")})
    assert (result.code, result.rules) == (1, {"test-failed"})
