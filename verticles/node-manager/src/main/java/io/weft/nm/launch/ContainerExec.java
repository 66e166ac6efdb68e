package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Runs commands inside one live container: as its user, and in its cgroups, working directory and
 * variables. The container's supervisor starts them, in {@code exec.pl}, so this also works for an
 * adopted container. When a command has ended, all that it has started is killed. Use this class on
 * the node's context.
 */
public final class ContainerExec {
  /** The supervisor's socket, in the container directory. */
  static final String SOCKET = "exec";

  /** How much longer than a command's timeout the supervisor may take to reply. */
  private static final long REPLY_MILLIS = 5000;

  private static final Pattern REPLY = Pattern.compile("(?s)(?:(\\d{1,3})|timeout)\\n(.*)");

  /**
   * How a command ended.
   *
   * @param code its exit code, or null if it was killed at its timeout
   * @param output the last few KiB of its stdout and stderr, with the container's secrets hidden
   */
  public record Result(@Nullable Integer code, String output) {}

  private final Set<NetSocket> open = new HashSet<>();
  private final NetClient client;
  private final WorkerExecutor workers;
  private final Path stateDir;
  private boolean closed;

  public ContainerExec(NetClient client, WorkerExecutor workers, Path stateDir) {
    this.client = client;
    this.workers = workers;
    this.stateDir = stateDir;
  }

  /**
   * Runs the command of the container's check, which only the supervisor has. The future fails if
   * the supervisor gives no result.
   */
  public Future<Result> runCheck(Duration timeout) {
    Buffer request = Spawner.encode(List.of("timeout=" + Spawner.seconds(timeout.toMillis())));
    return connect()
        .compose(
            socket ->
                exchange(socket, request)
                    .timeout(timeout.toMillis() + REPLY_MILLIS, TimeUnit.MILLISECONDS)
                    .andThen(done -> open.remove(socket))
                    .eventually(socket::close))
        .compose(ContainerExec::resultOf);
  }

  /** Prepares a user's session. Nothing runs until the session is given its client. */
  public Future<ExecSession> openSession() {
    return connect().map(ExecSession::new);
  }

  /** Whether the supervisor has a socket. This blocks. */
  public boolean isOffered() {
    return Files.exists(stateDir.resolve(SOCKET));
  }

  private Future<NetSocket> connect() {
    return UnixSockets.at(stateDir, SOCKET, workers, client::connect);
  }

  /** Kills the checks that still run, and starts no more. */
  public void close() {
    closed = true;
    List.copyOf(open).forEach(NetSocket::close);
  }

  private Future<Buffer> exchange(NetSocket socket, Buffer request) {
    if (closed) {
      return Future.failedFuture("the container is stopping");
    }
    open.add(socket);
    Buffer reply = Buffer.buffer();
    Promise<Buffer> ended = Promise.promise();
    socket
        .handler(reply::appendBuffer)
        .exceptionHandler(ended::tryFail)
        .closeHandler(gone -> ended.tryComplete(reply));
    return socket.write(request).compose(sent -> ended.future());
  }

  private static Future<Result> resultOf(Buffer reply) {
    Matcher parts = REPLY.matcher(reply.toString(UTF_8));
    return parts.matches()
        ? Future.succeededFuture(
            new Result(
                parts.group(1) == null ? null : Integer.valueOf(parts.group(1)), parts.group(2)))
        : Future.failedFuture("the container's supervisor could not run the command");
  }
}
