"""Maven with Surefire and JUnit 4."""

import re
from collections import Counter

from tests.checks.conformance.table import Row, Table
from tests.support.toolchains import use_maven

POM = """
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties>
        <maven.compiler.source>11</maven.compiler.source>
        <maven.compiler.target>11</maven.compiler.target>
        <!-- This Surefire idles for 10 s after a fork. -->
        <forkCount>0</forkCount>
      </properties>
      <dependencies><dependency>
        <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
      </dependency></dependencies>
      <build><plugins><plugin>
        <artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version>
      </plugin></plugins></build>
    </project>
"""


def count_tests(output):
    """The last totals are those of the whole module, with each retried test counted once."""
    pattern = r"Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)"
    ran, failures, errors, skipped = map(int, re.findall(pattern, output)[-1])
    failed = failures + errors
    return Counter(passed=ran - failed - skipped, failed=failed, skipped=skipped)


MAVEN = Table(
    "maven",
    {
        "pom.xml": POM,
        "src/test/java/ShopTest.java": """
            import org.junit.*;

            public class ShopTest {
                static int attempts;
                @Test public void passes() {}
                @Test public void passesSecondTime() { Assert.assertEquals(2, ++attempts); }
                @Test public void fails() { Assert.fail(); }
                @Test public void raises() { throw new IllegalStateException(); }
                @Test @Ignore public void ignored() {}
                @Test public void assumes() { Assume.assumeTrue(false); }
            }
        """,
    },
    count_tests,
    install=use_maven,
    rows=[
        Row("mvn -q test -Dsurefire.rerunFailingTestsCount=2"),
        Row("mvn -B -Dmaven.test.failure.ignore=false '-Dtest=ShopTest#passes*' test", seed=42),
    ],
)

TABLES = [MAVEN]
