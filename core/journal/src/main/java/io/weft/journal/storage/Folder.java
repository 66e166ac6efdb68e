package io.weft.journal.storage;

import io.weft.protocol.ClusterKey;
import io.weft.protocol.DataCipher;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** The folder that holds a journal's files. A crash may lose whatever has not been synced. */
public interface Folder {
  /** Appends to a file. It stays usable when the file is renamed. */
  interface Output extends Closeable {
    void write(byte[] bytes) throws IOException;

    /** Replaces bytes that have been written. Only a draft may be changed in this way. */
    void overwrite(long offset, byte[] bytes) throws IOException;

    void sync() throws IOException;
  }

  /** Returns a file's name as messages should show it. */
  String describe(String file);

  /** Returns the cipher for the frames that are stored here. */
  DataCipher cipher(ClusterKey key);

  boolean has(String file);

  /** Returns the names of the folder's entries, sorted. */
  List<String> list() throws IOException;

  void delete(String file) throws IOException;

  InputStream read(String file) throws IOException;

  /**
   * Opens a file for appending, after truncating it to {@code keptBytes}. A missing file is
   * created.
   */
  Output append(String file, long keptBytes) throws IOException;

  /** Renames a file atomically and durably. An existing file of the new name is replaced. */
  void rename(String from, String to) throws IOException;
}
