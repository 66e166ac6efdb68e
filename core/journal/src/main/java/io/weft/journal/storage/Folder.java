package io.weft.journal.storage;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;

/** The folder that holds a journal's files. A crash may lose whatever has not been synced. */
public interface Folder {
  /** Appends to a file. It stays usable when the file is renamed. */
  interface Output extends Closeable {
    void write(byte[] bytes) throws IOException;

    void sync() throws IOException;
  }

  /** Returns a file's name as messages should show it. */
  String describe(String file);

  boolean has(String file);

  InputStream read(String file) throws IOException;

  /**
   * Opens a file for appending, after truncating it to {@code keptBytes}. A missing file is
   * created.
   */
  Output append(String file, long keptBytes) throws IOException;

  /** Renames a file atomically and durably. An existing file of the new name is replaced. */
  void rename(String from, String to) throws IOException;
}
