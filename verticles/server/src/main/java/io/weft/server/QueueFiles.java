package io.weft.server;

import io.weft.engine.apps.SchedulerPlugins;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.QueueFileReport;
import java.io.IOException;

/** Checks a queue file without a cluster. */
public final class QueueFiles {
  private QueueFiles() {}

  /** Loads the file as a ResourceManager would, with the scheduler plugins of this host. */
  public static QueueFileReport check(QueueText file) throws IOException {
    return new SchedulerPlugins(Installation.plugins(), file.parse()).configured().report();
  }
}
