package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.report.StdinReport;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Passes standard input to the feeders of the node's containers. A feeder, in {@code stdin.pl},
 * holds its task's pipe and the count of bytes, so the input outlasts a restart of the NodeManager.
 */
public final class StdinPipe {
  /** The feeder's socket, in the container directory. */
  static final String SOCKET = "stdin";

  /** How long a client may be away after its last write, and after its lease as a reader. */
  static final Duration GRACE = Duration.ofSeconds(10);

  /** A feeder replies within two seconds. */
  private static final long REPLY_SECONDS = 8;

  private static final Pattern REPLY = Pattern.compile("(\\d{1,18}) (\\d{1,18}) (open|closed)\\n");

  private static final String NO_FEEDER = "0 0 closed\n";

  private final NetClient client;
  private final WorkerExecutor workers;
  private final NodeFolder folder;

  public StdinPipe(Vertx vertx, WorkerExecutor workers, NodeFolder folder) {
    this.client = vertx.createNetClient();
    this.workers = workers;
    this.folder = folder;
  }

  /**
   * A feeder ends with its input, so a container without one is not open. The write fails if a
   * feeder may have taken it and did not answer.
   */
  public Future<StdinReport> write(ContainerId id, StdinWrite write) {
    Buffer request =
        Buffer.buffer(write.offset() + " " + write.data().length() + " " + write.next() + "\n")
            .appendBytes(write.data().bytes());
    return UnixSockets.at(
            folder.stateDir(id),
            SOCKET,
            workers,
            address ->
                client.connect(address).compose(socket -> exchange(socket, request).otherwise("")))
        .otherwise(NO_FEEDER)
        .map(reply -> reportOf(write.attempt(), REPLY.matcher(reply)));
  }

  private static Future<String> exchange(NetSocket socket, Buffer request) {
    Buffer reply = Buffer.buffer();
    Promise<Void> ended = Promise.promise();
    socket
        .handler(reply::appendBuffer)
        .exceptionHandler(ended::tryFail)
        .closeHandler(ended::tryComplete);
    socket.write(request);
    return ended
        .future()
        .timeout(REPLY_SECONDS, TimeUnit.SECONDS)
        .onFailure(cause -> socket.close())
        .map(closed -> reply.toString(UTF_8));
  }

  private static StdinReport reportOf(int attempt, Matcher reply) {
    if (!reply.matches()) {
      throw Refusal.unavailable("the task's feeder did not answer");
    }
    return new StdinReport(
        attempt,
        reply.group(3).equals("open"),
        Long.parseLong(reply.group(1)),
        Long.parseLong(reply.group(2)));
  }
}
