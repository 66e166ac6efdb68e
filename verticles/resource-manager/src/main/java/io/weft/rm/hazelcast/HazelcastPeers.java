package io.weft.rm.hazelcast;

import static java.util.Objects.requireNonNull;

import com.hazelcast.cluster.Member;
import com.hazelcast.config.ExecutorConfig;
import com.hazelcast.core.ExecutionCallback;
import com.hazelcast.core.HazelcastException;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.weft.cluster.host.Network;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerTransport;
import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries the journal's messages between ResourceManagers, as tasks for Hazelcast's executor.
 * Hazelcast takes many seconds to let a member back in that it has dropped, so while it delivers
 * nothing to one, the messages go over the event bus as well.
 */
final class HazelcastPeers implements PeerTransport {
  private static final Logger LOG = LoggerFactory.getLogger(HazelcastPeers.class);
  private static final String CHANNEL = "weft.journal";
  private static final int FACTORY_ID = 7700;
  private static final int MAX_UNDELIVERED = 64;
  private static final long DOUBT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long BUS_TIMEOUT_MILLIS = 2000;

  /**
   * The ways to one member. Each has only so much room, so that a frozen member cannot make
   * messages pile up.
   */
  private static final class Route implements ExecutionCallback<Boolean> {
    final Semaphore roomInHazelcast = new Semaphore(MAX_UNDELIVERED);
    final Semaphore roomOnBus = new Semaphore(MAX_UNDELIVERED);
    volatile long deliveredAtNanos = System.nanoTime() - DOUBT_NANOS;

    @Override
    public void onResponse(Boolean delivered) {
      deliveredAtNanos = System.nanoTime();
      roomInHazelcast.release();
    }

    @Override
    public void onFailure(Throwable lost) {
      roomInHazelcast.release();
    }
  }

  private final Map<String, Route> routes = new HashMap<>();
  private final MemberDirectory directory;
  private final JournalCipher cipher;
  private volatile Consumer<PeerMessage> listener = message -> {};
  private volatile @Nullable EventBus bus;
  private volatile boolean complained;

  /** Make it before Hazelcast starts. */
  HazelcastPeers(MemberDirectory directory, ClusterKey key) {
    this.directory = directory;
    this.cipher = new JournalCipher(key);
    directory
        .getConfig()
        .addExecutorConfig(
            new ExecutorConfig(CHANNEL, 1).setQueueCapacity(1000).setStatisticsEnabled(false))
        .getSerializationConfig()
        .addDataSerializableFactory(FACTORY_ID, type -> new Delivery(new byte[0]));
  }

  void alsoUse(Vertx vertx) {
    WorkerExecutor reader = vertx.createSharedWorkerExecutor(CHANNEL, 1);
    vertx
        .eventBus()
        .<byte[]>consumer(
            CHANNEL + "@" + directory.getNodeId(),
            message ->
                reader.executeBlocking(new Delivery(message.body())).onSuccess(message::reply));
    bus = vertx.eventBus();
  }

  @Override
  public void send(String name, PeerMessage message) {
    String endpoint = directory.managersByName().get(name);
    if (endpoint == null || endpoint.equals(directory.getNodeId())) {
      return;
    }
    Route route = routes.computeIfAbsent(name, first -> new Route());
    Member member =
        directory.members().stream()
            .filter(
                each -> name.equals(each.getAttribute(MemberConfig.NAME)) && !each.localMember())
            .findFirst()
            .orElse(null);
    boolean viaHazelcast = member != null && route.roomInHazelcast.tryAcquire();
    boolean viaBus =
        (!viaHazelcast || System.nanoTime() - route.deliveredAtNanos >= DOUBT_NANOS)
            && route.roomOnBus.tryAcquire();
    byte[] sealed = viaHazelcast || viaBus ? cipher.close(message) : new byte[0];
    if (viaHazelcast) {
      submit(requireNonNull(member), sealed, route);
    }
    if (viaBus) {
      requireNonNull(bus)
          .request(
              CHANNEL + "@" + endpoint,
              sealed,
              new DeliveryOptions().setSendTimeout(BUS_TIMEOUT_MILLIS))
          .onComplete(over -> route.roomOnBus.release());
    }
  }

  @Override
  public void sendToAll(PeerMessage message) {
    directory.managersByName().keySet().forEach(name -> send(name, message));
  }

  @Override
  public void listen(Consumer<PeerMessage> onMessage) {
    listener = onMessage;
  }

  @Override
  public boolean refusesConnections(MemberInfo peer) {
    return Network.refuses(Network.parseAddress(peer.endpoint()));
  }

  /** Without a callback, Hazelcast makes every hundredth call wait for its member. */
  private void submit(Member member, byte[] sealed, Route route) {
    try {
      directory
          .getHazelcastInstance()
          .getExecutorService(CHANNEL)
          .submitToMember(new Delivery(sealed), member, route);
    } catch (IllegalStateException | HazelcastException | RejectedExecutionException merging) {
      route.onFailure(merging);
    }
  }

  private final class Delivery implements Callable<Boolean>, IdentifiedDataSerializable {
    private byte[] sealed;

    Delivery(byte[] sealed) {
      this.sealed = sealed;
    }

    @Override
    public Boolean call() {
      try {
        listener.accept(cipher.open(sealed));
      } catch (IllegalArgumentException e) {
        if (!complained) {
          complained = true;
          LOG.error("another ResourceManager's messages are dropped: {}", e.getMessage());
        }
      }
      return true;
    }

    @Override
    public int getFactoryId() {
      return FACTORY_ID;
    }

    @Override
    public int getClassId() {
      return 1;
    }

    @Override
    public void writeData(ObjectDataOutput out) throws IOException {
      out.writeByteArray(sealed);
    }

    @Override
    public void readData(ObjectDataInput in) throws IOException {
      sealed = requireNonNull(in.readByteArray());
    }
  }
}
