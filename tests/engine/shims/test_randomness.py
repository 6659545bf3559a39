def test_uuid1_is_the_same_on_every_replay(matches):
    matches("import uuid", "name = uuid.uuid1()")
