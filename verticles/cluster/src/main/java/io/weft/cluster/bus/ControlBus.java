package io.weft.cluster.bus;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.shareddata.AsyncMap;
import io.weft.api.Refusal;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries requests and replies between daemons, over the Vert.x event bus. On loopback any process
 * can send to the bus's port, so every frame is signed: it consists of its version, its JSON, and a
 * signature of both under the cluster key.
 */
public final class ControlBus implements Transport {
  /** The endpoint of a bus that has no port. */
  private static final String THIS_PROCESS = "this process";

  private static final Logger LOG = LoggerFactory.getLogger(ControlBus.class);
  private static final int SIGNATURE_BYTES = 32;
  private static final int UNREADABLE = 1;
  private static final long NOTICE_TTL_MILLIS = 60_000;

  private final Vertx vertx;
  private final ClusterKey key;
  private final Tls tls;
  private final String endpoint;
  private final DaemonDirectory directory;

  /** A bus for daemons that all live in this JVM. */
  public ControlBus(Vertx vertx, ClusterKey key) {
    this(vertx, key, Tls.NONE, THIS_PROCESS, DaemonDirectory.of(THIS_PROCESS));
  }

  public ControlBus(
      Vertx vertx, ClusterKey key, Tls tls, String endpoint, DaemonDirectory directory) {
    this.vertx = vertx;
    this.key = key;
    this.tls = tls;
    this.endpoint = endpoint;
    this.directory = directory;
  }

  public Vertx vertx() {
    return vertx;
  }

  @Override
  public ClusterKey key() {
    return key;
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
            address, encodeAndSign(frame), new DeliveryOptions().setSendTimeout(timeoutMillis))
        .recover(ControlBus::explainUnreadable)
        .map(reply -> verifyAndDecode(reply.body()))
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
    return directory.resourceManagers().stream()
        .map(each -> Transport.RESOURCE_MANAGER + "@" + each)
        .toList();
  }

  @Override
  public void announceLeader(Frame.LeaderAnnouncement announcement) {
    byte[] signed = encodeAndSign(announcement);
    directory.nodes().forEach(each -> vertx.eventBus().publish(ALL_NODES + "@" + each, signed));
  }

  @Override
  public Future<Boolean> canConnectTo(String other) {
    return other.equals(THIS_PROCESS)
        ? Future.succeededFuture(true)
        : vertx.executeBlocking(() -> Network.accepts(Network.parseAddress(other)), false);
  }

  /**
   * Stores the notice in one of Hazelcast's maps, which a node can read even if its bus port is
   * unreachable.
   */
  @Override
  public Future<Void> postNotice(String node, Refusal refusal) {
    return notices()
        .compose(
            map ->
                map.put(
                    node,
                    encodeAndSign(new Frame.Refused(Problem.of(refusal))),
                    NOTICE_TTL_MILLIS));
  }

  @Override
  public Future<Void> checkNotice(String node) {
    return notices()
        .compose(map -> map.remove(node))
        .compose(
            notice ->
                notice != null && verifyAndDecode(notice) instanceof Frame.Refused refused
                    ? Future.failedFuture(refused.problem().toRefusal())
                    : Future.succeededFuture());
  }

  private Future<AsyncMap<String, byte[]>> notices() {
    return vertx.sharedData().getAsyncMap("weft.notices");
  }

  private void answer(Message<Object> message, Function<Frame, Future<Frame>> handler) {
    Frame request;
    try {
      request = verifyAndDecode(message.body() instanceof byte[] bytes ? bytes : new byte[0]);
    } catch (IllegalArgumentException e) {
      message.fail(UNREADABLE, e.getMessage());
      return;
    }
    Future.succeededFuture(request)
        .compose(handler)
        .otherwise(ControlBus::refused)
        .onSuccess(reply -> message.reply(encodeAndSign(reply)));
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

  private byte[] encodeAndSign(Frame frame) {
    byte[] json = Codec.encode(frame);
    byte[] content = ByteBuffer.allocate(1 + json.length).put(Frame.VERSION).put(json).array();
    return ByteBuffer.allocate(content.length + SIGNATURE_BYTES)
        .put(content)
        .put(key.sign(ClusterKey.Purpose.FRAME, content))
        .array();
  }

  private Frame verifyAndDecode(byte[] signed) {
    int end = signed.length - SIGNATURE_BYTES;
    if (end < 1
        || !key.verifies(
            ClusterKey.Purpose.FRAME,
            Arrays.copyOf(signed, end),
            Arrays.copyOfRange(signed, end, signed.length))) {
      throw new IllegalArgumentException(
          "the cluster keys differ; 'keyFile' must be a copy of the ResourceManager's");
    }
    if (signed[0] != Frame.VERSION) {
      throw new IllegalArgumentException(
          "the wire versions differ ("
              + signed[0]
              + " and "
              + Frame.VERSION
              + "); upgrade the older daemon");
    }
    return Codec.decode(Arrays.copyOfRange(signed, 1, end), Frame.class);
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
