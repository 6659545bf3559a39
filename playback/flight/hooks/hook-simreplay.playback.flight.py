from simreplay.playback.flight.packaging import hook

__all__ = ["hook"]
