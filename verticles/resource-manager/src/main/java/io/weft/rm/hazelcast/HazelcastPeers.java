package io.weft.rm.hazelcast;

import static java.util.Objects.requireNonNull;

import com.hazelcast.cluster.Member;
import com.hazelcast.config.Config;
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
 * Hazelcast takes many seconds to readmit a member that it has dropped. So while Hazelcast delivers
 * nothing to a member, the messages go over the event bus as well.
 */
final class HazelcastPeers implements PeerTransport {
  private static final Logger LOG = LoggerFactory.getLogger(HazelcastPeers.class);
  private static final String CHANNEL = "weft.journal";
  private static final int FACTORY_ID = 7700;
  private static final int MAX_UNDELIVERED = 64;

  /** If Hazelcast has delivered nothing to a member for this long, the event bus is used too. */
  private static final long FALLBACK_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long BUS_TIMEOUT_MILLIS = 2000;

  /**
   * The two channels to one member. Each allows only so many undelivered messages, so that a frozen
   * member cannot make them pile up.
   */
  private static final class Route implements ExecutionCallback<Boolean> {
    final Semaphore hazelcastPermits = new Semaphore(MAX_UNDELIVERED);
    final Semaphore busPermits = new Semaphore(MAX_UNDELIVERED);
    volatile long deliveredAtNanos = System.nanoTime() - FALLBACK_AFTER_NANOS;

    @Override
    public void onResponse(Boolean delivered) {
      deliveredAtNanos = System.nanoTime();
      hazelcastPermits.release();
    }

    @Override
    public void onFailure(Throwable lost) {
      hazelcastPermits.release();
    }
  }

  private final Map<String, Route> routes = new HashMap<>();

  @SuppressWarnings("NullAway.Init") // Set before anything is sent.
  private volatile MemberDirectory directory;

  private final JournalCipher cipher;
  private volatile Consumer<PeerMessage> listener = message -> {};
  private volatile @Nullable EventBus bus;
  private volatile boolean loggedUnreadable;

  /** Call this before Hazelcast starts, since it adds to Hazelcast's configuration. */
  HazelcastPeers(Config config, ClusterKey key) {
    this.cipher = new JournalCipher(key);
    config
        .addExecutorConfig(
            new ExecutorConfig(CHANNEL, 1).setQueueCapacity(1000).setStatisticsEnabled(false))
        .getSerializationConfig()
        .addDataSerializableFactory(FACTORY_ID, type -> new Delivery(new byte[0]));
  }

  void start(MemberDirectory members, Vertx vertx) {
    directory = members;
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
    String endpoint = directory.resourceManagersByName().get(name);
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
    boolean viaHazelcast = member != null && route.hazelcastPermits.tryAcquire();
    boolean viaBus =
        (!viaHazelcast || System.nanoTime() - route.deliveredAtNanos >= FALLBACK_AFTER_NANOS)
            && route.busPermits.tryAcquire();
    byte[] encrypted = viaHazelcast || viaBus ? cipher.encrypt(message) : new byte[0];
    if (viaHazelcast) {
      submit(requireNonNull(member), encrypted, route);
    }
    if (viaBus) {
      requireNonNull(bus)
          .request(
              CHANNEL + "@" + endpoint,
              encrypted,
              new DeliveryOptions().setSendTimeout(BUS_TIMEOUT_MILLIS))
          .onComplete(over -> route.busPermits.release());
    }
  }

  @Override
  public void sendToAll(PeerMessage message) {
    directory.resourceManagersByName().keySet().forEach(name -> send(name, message));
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
  private void submit(Member member, byte[] encrypted, Route route) {
    try {
      directory
          .getHazelcastInstance()
          .getExecutorService(CHANNEL)
          .submitToMember(new Delivery(encrypted), member, route);
    } catch (IllegalStateException | HazelcastException | RejectedExecutionException merging) {
      route.onFailure(merging);
    }
  }

  private final class Delivery implements Callable<Boolean>, IdentifiedDataSerializable {
    private byte[] encrypted;

    Delivery(byte[] encrypted) {
      this.encrypted = encrypted;
    }

    @Override
    public Boolean call() {
      try {
        listener.accept(cipher.decrypt(encrypted));
      } catch (IllegalArgumentException e) {
        if (!loggedUnreadable) {
          loggedUnreadable = true;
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
      out.writeByteArray(encrypted);
    }

    @Override
    public void readData(ObjectDataInput in) throws IOException {
      encrypted = requireNonNull(in.readByteArray());
    }
  }
}
