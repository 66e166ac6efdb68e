package io.weft.cli.client;

/**
 * Tells the cluster that this command is reading an app's output, so that the tasks wait for the
 * reader. The connection is kept on the event loop, because the command's thread may be blocked on
 * its own output for hours.
 */
final class AttachedReader implements AutoCloseable {
  private static final long RECONNECT_MILLIS = 500;

  private final Connection cluster;
  private final String app;
  private volatile boolean open = true;

  private AttachedReader(Connection cluster, String app) {
    this.cluster = cluster;
    this.app = app;
  }

  static AttachedReader open(Connection cluster, String app) {
    AttachedReader reader = new AttachedReader(cluster, app);
    reader.connect();
    return reader;
  }

  @Override
  public void close() {
    open = false;
  }

  private void connect() {
    if (open) {
      cluster
          .api()
          .logs()
          .attach(app, () -> open)
          .onFailure(broken -> cluster.vertx().setTimer(RECONNECT_MILLIS, due -> connect()));
    }
  }
}
