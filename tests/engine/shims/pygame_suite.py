"""Runs one module of the tests in pygame's wheel, and prints those that pass. It is a script game.

The module must have been copied beside this file, so that it counts as the game's own code.
"""

import json
import sys
import unittest

import pygame

NEEDS_A_PERSON = ("interactive", "fullscreentoggle")


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


class Passes(unittest.TestResult):
    def addSuccess(self, test):
        print("\npassed", json.dumps(test.id()), flush=True)


pygame.display.init()
pygame.display.set_mode((8, 8))
pygame.display.flip()
pygame.quit()
found = cases(unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]))
result = Passes()
unittest.TestSuite(x for x in found if not any(w in x.id().lower() for w in NEEDS_A_PERSON))(result)
for _, traceback in result.errors + result.failures:
    print(traceback)
