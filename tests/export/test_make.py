"""The page of the build that tests/page.bats recorded."""
# Selenium has types for only some of its functions.
# mypy: allow-untyped-calls
from selenium.webdriver import Keys

from page import PageTest


class MakeTest(PageTest):
    def test_rows_and_commands_are_named_by_their_files(self) -> None:
        self.export()
        names = {"cc1 lexer.c", "cc1 parser.c", "cc1 main.c", "as parser.o", "ld app"}
        self.assertLessEqual(names, self.row_names())
        self.assertIn("ld app", self.each("#command-list a", "e.textContent"))

        self.assertEqual(set(self.each("#targets a", "e.textContent")),
                         {"app", "lexer.o", "parser.o", "main.o"})
        self.follow("lexer.o", "#targets")
        self.assertEqual(names & self.row_names(), {"cc1 lexer.c"})
        self.find("#tracks").send_keys(Keys.DOWN)
        self.assertIn("For the target lexer.o", self.find("#cursor").text)

        self.find("#search").send_keys("parser.c")
        self.follow("matching rows", "#profile")
        self.assertEqual(names & self.row_names(), {"cc1 parser.c"})
