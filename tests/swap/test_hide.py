import av
import cv2
import numpy as np
from skimage import data

import facedouble
from facedouble.media import frame_from_array
from facedouble.tracking.track import numbers_in

from scenes import change_at, finder, frames_of, identity, person, scene, turned_away, write_clip

SIZE, LEFT, RIGHT = (520, 260), (130, 130), (390, 130)


def test_everyone_gets_a_face_unlike_their_own_and_a_new_one_each_run(tmp_path, recogniser):
    clip = write_clip(tmp_path / "in.mp4", [scene(SIZE, (0, LEFT, 1.3), (2, RIGHT, 1.3))] * 4)
    reports = [facedouble.hide(clip, tmp_path / name) for name in ("one.mp4", "two.mp4")]
    before, one, two = (frames_of(path)[2] for path in (clip, *(report.output for report in reports)))
    assert [(each.swapped, each.missed) for each in reports[0].people] == [([(0, 3)], [])] * 2
    assert min(change_at(a, b, at) for a, b in ((before, one), (one, two)) for at in (LEFT, RIGHT)) > 3
    assert identity(recogniser, one[:, :260].copy()) @ identity(recogniser, person(0)) < 0.95
    assert any("Voice, hair, ears" in note for note in reports[0].notes)


def test_the_head_is_obscured_wherever_swap_would_miss_it(tmp_path):
    path = [(200 + 3 * number, 130) for number in range(50)]
    frames = [scene(SIZE, (0, at, 1.1), backdrop=data.coffee()[:260, :520]) for at in path]
    frames[10:42] = [turned_away(frame, at, 1.1) for frame, at in zip(frames[10:42], path[10:], strict=False)]
    clip = write_clip(tmp_path / "in.mp4", frames)
    missed = numbers_in(facedouble.swap(clip, "synthetic", tmp_path / "swap.mp4", who="all").people[0].missed)
    report = facedouble.hide(clip, tmp_path / "hide.mp4")
    after = frames_of(report.output)
    assert set(range(12, 40)) <= missed <= numbers_in(report.people[0].obscured)
    for number in missed:
        head = after[number, 80:180, 150 + 3 * number : 250 + 3 * number, 1]
        assert np.abs(cv2.Laplacian(cv2.blur(head.astype(np.float32), (3, 3)), cv2.CV_32F)).mean() < 1
        assert not finder().everyone(frame_from_array(after[number]))


def test_choosing_one_number_still_hides_whoever_might_be_the_same_person(tmp_path):
    first, second = scene(SIZE, (0, LEFT, 1.1)), scene(SIZE, (0, RIGHT, 1.5), backdrop=(9, 99, 9))
    clip = write_clip(tmp_path / "in.mp4", [first] * 6 + [second] * 6)
    report = facedouble.hide(clip, who=1, lossless=True)
    change = change_at(frames_of(clip), frames_of(report.output), RIGHT)
    assert report.notes[0].startswith("Person 2 is hidden out of caution: they are never seen beside person 1")
    assert change[:6].max() == 0 < change[6:].min()


def test_no_place_device_or_date_is_left(plate, tmp_path):
    tags = {"location": "+51.5007-000.1246/", "creation_time": "2021-03-04T05:06:07Z", "make": "Fairphone"}
    with av.open(plate) as source, av.open(tmp_path / "in.mov", "w") as tagged:
        stream = tagged.add_stream_from_template(source.streams.video[0])
        tagged.metadata.update(tags)
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = stream
                tagged.mux(packet)
    assert b"Fairphone" in (tmp_path / "in.mov").read_bytes()
    output = facedouble.hide(tmp_path / "in.mov").output
    assert not any(trace in output.read_bytes() for trace in (b"Fairphone", b"51.5007"))
    with av.open(output) as hidden:
        assert not set(tags) & {*hidden.metadata, *hidden.streams.video[0].metadata}
