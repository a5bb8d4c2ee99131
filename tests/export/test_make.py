"""The page of the build that tests/page.bats recorded."""
# Selenium has types for only some of its functions.
# mypy: allow-untyped-calls
from page import PageTest


class MakeTest(PageTest):
    def test_rows_and_commands_are_named_by_their_files(self) -> None:
        self.export()
        names = {"cc1 lexer.c", "cc1 parser.c", "cc1 main.c", "as parser.o", "ld app"}
        self.assertLessEqual(names, set(self.painted()))
        self.assertIn("ld app", self.each("#command-list a", "e.textContent"))

        self.find("#search").send_keys("parser.c")
        self.follow("matching rows", "#profile")
        self.assertEqual({name for name in self.painted() if name in names}, {"cc1 parser.c"})
