"""The script game of the recordings here."""

import pygame

pygame.init()
pygame.display.set_mode((32, 32))
x, presses, ticks = 0, [], 0
while True:
    presses += [event.key for event in pygame.event.get() if event.type == pygame.KEYDOWN]
    x += pygame.key.get_pressed()[pygame.K_RIGHT]
    ticks = pygame.time.get_ticks()
    pygame.display.flip()
