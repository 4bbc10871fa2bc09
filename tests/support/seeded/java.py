"""A Java project, for the cases that are decided by reading it."""

from tests.support.seeded.case import Project

JAVA = Project(
    "java",
    {
        "pom.xml": "<project><properties></properties></project>\n",
        "build.gradle": "test {\n}\n",
        "src/main/java/Shop.java": """
            class Shop {
                int size(java.util.List items) {
                    return items.size();
                }
            }
        """,
    },
    """
    [checks.size]
    measure = "size"
    """,
)
