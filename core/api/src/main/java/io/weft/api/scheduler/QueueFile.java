package io.weft.api.scheduler;

import java.util.List;

/** A parsed queue file. Only Weft implements this interface. */
public interface QueueFile {
  /**
   * The root element of an XML file, or the top level of a YAML file without its {@code scheduler}
   * key.
   */
  Setting root();

  boolean isXml();

  /**
   * The scheduler's properties from {@code yarn-site.xml}. Each is a setting with the property's
   * full name.
   */
  List<Setting> site();

  /** Parses the JSON that a setting holds as its text. */
  Setting parseJson(Setting holder);

  /** Warns the operator of a problem that does not stop the file from working. */
  void warn(Setting where, String problem);
}
