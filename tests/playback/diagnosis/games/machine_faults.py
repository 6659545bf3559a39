import locale
import os
import random
import time

from base import Game

NAMES = {"de": {"archer": "Schuetze", "knight": "Ritter", "wizard": "Magier"}}


class FirstByTranslatedName(Game):
    def strike(self):
        names = NAMES.get(os.getenv("LANGUAGE", "en")[:2], {})  # origin
        self.value = min(NAMES["de"], key=lambda kind: names.get(kind, kind))  # fault


class DecimalComma(Game):
    def start(self):
        locale.setlocale(locale.LC_ALL, "")

    def strike(self):
        speed = locale.atof("1.250")  # origin
        self.value = speed  # fault


class SortedByLocale(Game):
    def strike(self):
        locale.setlocale(locale.LC_ALL, "")
        order = sorted(["Zombie", "ant", "Bat"], key=locale.strxfrm)  # origin
        self.value = order.index("ant")  # fault


class StreamForEachCore(Game):
    def strike(self):
        streams = [random.Random(lane) for lane in range(os.cpu_count())]  # origin
        self.value = [streams[cell % len(streams)].random() for cell in range(40)]  # fault


class DayOfTheMatch(Game):
    def start(self):
        day = time.localtime(1_700_049_600).tm_wday  # origin
        self.level = day % 3  # fault


class OpeningHours(Game):
    def strike(self):
        hour = time.localtime(1_700_049_600).tm_hour  # origin
        self.shop = "open" if 8 <= hour < 20 else "closed"  # fault


class OffsetOfTheZone(Game):
    def strike(self):
        hours = time.timezone // 3600  # origin
        self.value = hours  # fault


class PitchFromTheSharedGenerator(Game):
    def strike(self):
        import pygame

        try:
            sound = pygame.mixer.Sound(buffer=bytes(400))  # origin
        except pygame.error:
            return
        sound.set_volume(self.rng.random())  # fault


class SpawnsAcrossTheScreen(Game):
    def strike(self):
        import pygame

        width = pygame.display.get_desktop_sizes()[0][0]  # origin
        self.value = self.rng.random() * width  # fault
