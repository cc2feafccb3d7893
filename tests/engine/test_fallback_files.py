from workbench.engine.dispatch import write_fallback
from workbench.store.database import Store


def test_a_fallback_file_that_cannot_be_read_is_kept(database):
    with Store(database) as store:
        folder = write_fallback._fallback_folder(store)
        folder.mkdir(parents=True)
        (folder / "half.json").write_text('[[{"text": "paid for')
        write_fallback.import_fallback_files(store)
    assert (folder / "half.json").exists()
