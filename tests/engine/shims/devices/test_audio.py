def test_a_sound_that_ends_is_not_taken_for_a_thread_that_c_started(sim, script):
    script("""
        import hashlib
        pygame.mixer.Sound(bytes(400)).play()
        hashlib.pbkdf2_hmac("sha256", b"", b"", 1_000_000)  # real time, for the real mixer
    """)
    assert "C started" not in "".join(sim.run("-frames=5", "-monkey", "-render=no"))
