package io.weft.api.scheduler;

import java.util.List;

/** A queue file, parsed. Only Weft implements this. */
public interface QueueFile {
  /** XML's root element, or YAML's top level without its {@code scheduler} key. */
  Setting root();

  boolean isXml();

  /** The scheduler's properties from a {@code yarn-site.xml}, each under its full name. */
  List<Setting> site();

  /** Parses the JSON that a setting holds as its text. */
  Setting parseJson(Setting holder);

  /** Tells the operator of something that does not stop the file from working. */
  void warn(Setting where, String problem);
}
