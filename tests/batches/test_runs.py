"""Which models a batch renders, and what it calls them."""

import multiprocessing
import os
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from batches.collection import SIZE, results, strongest_channel, write_quad
from PIL import Image

import facette as fc
from facette.batch.inputs import find_models
from facette.cli import main


def run(models, folder, **options):
    machines = {} if "executor" in options else {"workers": 1}
    return fc.render_files(models, folder, **{"size": SIZE, **machines, **options})


def test_thumbnails_mirror_the_folder_and_are_what_render_gives(tmp_path):
    model = write_quad(tmp_path / "in" / "deep" / "b ü.OBJ")
    write_quad(tmp_path / "in" / "a.obj")
    write_quad(tmp_path / "in" / "._a.obj")
    (tmp_path / "in" / "notes.txt").write_text("not a list")
    options = {"view": "top", "elevation": 30, "background": "navy", "lines": True}
    report = run(tmp_path / "in", tmp_path / "out", **options)
    assert list(results(tmp_path / "out")) == ["a.png", "deep/b ü.png"]
    assert report.names[model] == "deep/b ü.png"
    written = np.array(Image.open(tmp_path / "out" / "deep" / "b ü.png"))
    assert np.array_equal(written, fc.render(model, size=SIZE, **options).color)


def test_models_of_one_name_keep_their_own_results_across_runs(tmp_path):
    red = write_quad(tmp_path / "a" / "part.obj", "1 0 0")
    green = write_quad(tmp_path / "b" / "Part.obj", "0 1 0")
    blue = write_quad(tmp_path / "c" / "part.obj", "0 0 1")
    run([red, green], tmp_path / "out")
    report = run([blue, green], tmp_path / "out")
    assert (report.rendered, report.skipped) == ([blue], [green])
    channels = {path.name: strongest_channel(path) for path in (tmp_path / "out").glob("*.png")}
    assert channels == {"part.png": 0, "Part-obj.png": 1, "part-obj-2.png": 2}


def test_only_what_is_outdated_is_rendered_again(tmp_path):
    models, out = tmp_path / "in", tmp_path / "out"
    touched, edited, lost = (write_quad(models / f"{name}.obj") for name in "abc")
    repainted, completed = (write_quad(models / f"{n}.obj", library=f"{n}.mtl") for n in "de")
    for name in "de":
        (models / f"{name}.mtl").write_text(f"newmtl skin\nmap_Kd {name}.png\n")
    Image.new("RGB", (2, 2), "red").save(models / "d.png")
    with pytest.warns(fc.ModelWarning, match=r"e\.obj: texture 'e\.png' was not found"):
        run(models, out)
    assert str(run(models, out)) == "0 rendered, 5 up to date, 0 failed"

    os.utime(touched, (1e9, 1e9))
    before = edited.stat()
    write_quad(edited, "0 1 0")  # of the same length, and with its old date
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    (out / "c.png").unlink()
    for name in "de":
        Image.new("RGB", (2, 2), "blue").save(models / f"{name}.png")
    assert run(models, out).rendered == [edited, lost, repainted, completed]
    assert [strongest_channel(out / f"{name}.png") for name in "abcde"] == [0, 1, 0, 2, 2]


def test_a_changed_setting_replaces_the_earlier_files(tmp_path):
    model = write_quad(tmp_path / "a.obj")
    run(model, tmp_path / "out")
    assert run(model, tmp_path / "out", force=True).rendered == [model]
    assert run(model, tmp_path / "out", format="jpg").rendered == [model]
    assert list(results(tmp_path / "out")) == ["a.jpg"]
    with pytest.raises(fc.Error, match="holds the layout 'thumbnails'"):
        run(model, tmp_path / "out", layout="npz")


def test_models_that_move_along_with_their_results_keep_their_names(tmp_path):
    run(write_quad(tmp_path / "old" / "in" / "a.obj"), tmp_path / "old" / "out")
    new = (tmp_path / "old").rename(tmp_path / "new")
    run(new / "in", new / "out")
    assert list(results(new / "out")) == ["a.png"]


def test_a_copy_of_a_project_follows_its_own_models(tmp_path):
    run(write_quad(tmp_path / "old" / "in" / "a.obj"), tmp_path / "old" / "out")
    new = shutil.copytree(tmp_path / "old", tmp_path / "new")
    run(write_quad(new / "in" / "a.obj", "0 0 1"), new / "out")
    assert strongest_channel(new / "out" / "a.png") == 2


def test_a_picture_beside_a_model_is_never_replaced(tmp_path):
    model, other = write_quad(tmp_path / "a.obj"), write_quad(tmp_path / "b.obj")
    (tmp_path / "a.png").write_bytes(b"a texture")
    report = run(tmp_path, tmp_path)
    assert "would replace" in report.failed[model]
    assert (report.rendered, (tmp_path / "a.png").read_bytes()) == ([other], b"a texture")


def test_a_model_whose_faces_cannot_show_fails_instead_of_coming_out_blank(tmp_path):
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv nan 0 0\n"
    faces = {"flat": "f 1 2 2\n", "nan": "f 1 2 4\n", "line": "l 1 2\n", "points": ""}
    faces["late"] = 20 * "f 1 2 4\n" + "f 1 2 3\n"
    for name, text in faces.items():
        (tmp_path / f"{name}.obj").write_text(corners + text)
    report = run(tmp_path, tmp_path / "out")
    assert sorted(model.stem for model in report.failed) == ["flat", "nan"]
    assert all("has nothing to show" in cause for cause in report.failed.values())


def test_the_command_reports_bad_files_and_goes_on(tmp_path, capsys):
    write_quad(tmp_path / "in" / "z.obj")
    (tmp_path / "in" / "cut.stl").write_bytes(bytes(80) + b"\x09\0\0\0" + bytes(60))
    (tmp_path / "in" / "void.gltf").write_text('{"asset": {"version": "2.0"}}')
    models = [str(tmp_path / "in"), str(tmp_path / "gone.ply")]
    assert main(["batch", *models, "-o", str(tmp_path / "out"), "--workers", "1"]) == 1
    out, err = capsys.readouterr()
    assert out == "1 rendered, 0 up to date, 3 failed\n"
    for part in ("cut.stl: the header counts 9", "void.gltf: the model has nothing", "gone.ply: "):
        assert part in err
    assert "4 of 4 models" in err
    assert np.array(Image.open(tmp_path / "out" / "z.png")).shape == (256, 256, 4)


def test_any_executor_gives_the_same_files(tmp_path):
    for name in "abc":
        write_quad(tmp_path / "in" / f"{name}.obj")
    run(tmp_path / "in", tmp_path / "local")
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        run(tmp_path / "in", tmp_path / "pool", executor=pool)
    assert results(tmp_path / "pool") == results(tmp_path / "local") != {}


def test_an_executor_that_has_stopped_is_an_error(tmp_path):
    (pool := ThreadPoolExecutor(1)).shutdown()
    with pytest.raises(fc.Error, match="the executor has stopped"):
        run(write_quad(tmp_path / "a.obj"), tmp_path / "out", executor=pool)


def test_two_runs_of_one_program_cannot_share_a_folder(tmp_path):
    model = write_quad(tmp_path / "a.obj")

    class Meddler(ThreadPoolExecutor):
        def submit(self, *task):
            with pytest.raises(fc.Error, match="another batch is writing here"):
                run(model, tmp_path / "out")
            return super().submit(*task)

    with Meddler(1) as pool:
        assert run(model, tmp_path / "out", executor=pool).rendered == [model]
    assert run(model, tmp_path / "out").skipped == [model]


def test_a_list_names_files_and_folders_from_where_it_lies(tmp_path):
    inside = write_quad(tmp_path / "more" / "c.obj")
    text = f'\ufeff# chairs\r\na b.stl \r\n\r\n"{tmp_path / "ü.glb"}"\r\nmore\r\na b.stl'
    (tmp_path / "list.TXT").write_bytes(text.encode())
    found = [model.path for model in find_models(tmp_path / "list.TXT", Path("out"))]
    assert found == [tmp_path / "a b.stl", tmp_path / "ü.glb", inside]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"views": 3}, "'thumbnails' has no setting views"),
        ({"quality": 80}, "quality is for"),
        ({"view": "sideways"}, "view must be one of"),
        ({"background": "blurple"}, "background"),
        ({"environment": "gone.hdr"}, "gone.hdr"),
        ({"size": (10**6, 10**6)}, "limit|at most"),
        ({"layout": "nerf", "views": 100_001}, "limit of 100,000"),
        ({"layout": "nerf", "outputs": ["heat"]}, "heat"),
        ({"layout": "bop", "millimetres": 0}, "millimetres"),
        ({"scheduler": "tcp://127.0.0.1:1"}, "only one of"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(fc.Error, match=message):
        run(write_quad(tmp_path / "a.obj"), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
