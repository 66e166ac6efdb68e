package io.weft.journal.storage;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;

/** Where a journal's files lie. A crash may lose whatever has not been synced. */
public interface Folder {
  /** The end of a file. It stays usable when the file is renamed. */
  interface Output extends Closeable {
    void write(byte[] bytes) throws IOException;

    void sync() throws IOException;
  }

  /** A file's name for people. */
  String describe(String file);

  boolean has(String file);

  InputStream read(String file) throws IOException;

  /** Creates the file if need be, and cuts off all but its first bytes. */
  Output append(String file, long keptBytes) throws IOException;

  /** Is atomic and durable, and replaces a file that is in the way. */
  void rename(String from, String to) throws IOException;
}
