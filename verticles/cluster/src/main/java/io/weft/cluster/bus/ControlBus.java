package io.weft.cluster.bus;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.file.FileSystemOptions;
import io.weft.api.Refusal;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import java.util.List;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries requests and replies between daemons, over the Vert.x event bus. */
public final class ControlBus implements Transport {
  /** The endpoint of a bus that has no port. */
  private static final String THIS_PROCESS = "this process";

  private static final Logger LOG = LoggerFactory.getLogger(ControlBus.class);

  private static final int UNREADABLE = 1;

  private final Vertx vertx;
  private final SignedFrames frames;
  private final Tls tls;
  private final String endpoint;
  private final ManagerDirectory directory;

  /** A bus for daemons that all live in this JVM. */
  public ControlBus(Vertx vertx, ClusterKey key) {
    this(vertx, key, Tls.NONE, THIS_PROCESS, () -> List.of(THIS_PROCESS));
  }

  public ControlBus(
      Vertx vertx, ClusterKey key, Tls tls, String endpoint, ManagerDirectory directory) {
    this.vertx = vertx;
    this.frames = new SignedFrames(key);
    this.tls = tls;
    this.endpoint = endpoint;
    this.directory = directory;
  }

  public Vertx vertx() {
    return vertx;
  }

  @Override
  public ClusterKey key() {
    return frames.key();
  }

  public Tls tls() {
    return tls;
  }

  @Override
  public String endpoint() {
    return endpoint;
  }

  @Override
  public Future<Frame> request(String address, Frame frame, long timeoutMillis) {
    return vertx
        .eventBus()
        .<byte[]>request(
            address, frames.encode(frame), new DeliveryOptions().setSendTimeout(timeoutMillis))
        .recover(ControlBus::explainUnreadable)
        .map(reply -> frames.decode(reply.body()))
        .compose(
            reply ->
                reply instanceof Frame.Refused refused
                    ? Future.failedFuture(refused.problem().toRefusal())
                    : Future.succeededFuture(reply));
  }

  /** Answers requests on the calling verticle's context, until that is undeployed. */
  @Override
  public Future<Void> serve(String address, Function<Frame, Future<Frame>> handler) {
    return vertx
        .eventBus()
        .<Object>consumer(address, message -> answer(message, handler))
        .completion();
  }

  @Override
  public List<String> managers() {
    return directory.endpoints().stream()
        .map(each -> Transport.RESOURCE_MANAGER + "@" + each)
        .toList();
  }

  @Override
  public void refreshManagers() {
    directory.refresh();
  }

  @Override
  public Future<Void> checkReachable() {
    return directory.checkReachable();
  }

  private void answer(Message<Object> message, Function<Frame, Future<Frame>> handler) {
    Frame request;
    try {
      request = frames.decode(message.body() instanceof byte[] bytes ? bytes : new byte[0]);
    } catch (IllegalArgumentException e) {
      message.fail(UNREADABLE, e.getMessage());
      return;
    }
    Future.succeededFuture(request)
        .compose(handler)
        .otherwise(ControlBus::refused)
        .onSuccess(reply -> message.reply(frames.encode(reply)));
  }

  private static Frame refused(Throwable cause) {
    if (cause instanceof Refusal refusal) {
      return new Frame.Refused(Problem.of(refusal));
    }
    LOG.error("a request on the control bus failed", cause);
    return new Frame.Refused(Problem.of(Refusal.unavailable(cause.toString())));
  }

  private static <T> Future<T> explainUnreadable(Throwable cause) {
    boolean unreadable = cause instanceof ReplyException reply && reply.failureCode() == UNREADABLE;
    return Future.failedFuture(
        unreadable ? new Refusal(Refusal.Kind.UNAUTHENTICATED, IoErrors.describe(cause)) : cause);
  }

  /** The options of every Vert.x instance that Weft starts. */
  public static VertxOptions vertxOptions() {
    // Resolving from the class path would leave a cache folder behind after a kill.
    return new VertxOptions()
        .setFileSystemOptions(
            new FileSystemOptions()
                .setClassPathResolvingEnabled(false)
                .setFileCachingEnabled(false));
  }
}
