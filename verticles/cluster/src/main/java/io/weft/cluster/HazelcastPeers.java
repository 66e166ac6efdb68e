package io.weft.cluster;

import static java.util.Objects.requireNonNull;

import com.hazelcast.cluster.Member;
import com.hazelcast.config.ExecutorConfig;
import com.hazelcast.core.ExecutionCallback;
import com.hazelcast.core.HazelcastException;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import io.weft.journal.Card;
import io.weft.journal.PeerMessage;
import io.weft.journal.Peers;
import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries the journal's messages between ResourceManagers, as tasks for Hazelcast's executor. */
final class HazelcastPeers implements Peers {
  private static final Logger LOG = LoggerFactory.getLogger(HazelcastPeers.class);
  private static final String EXECUTOR = "weft.journal";
  private static final int FACTORY_ID = 7700;
  private static final int MAX_UNDELIVERED = 64;

  /** By member, so that a frozen one cannot make messages pile up. */
  private final Map<UUID, Semaphore> room = new HashMap<>();

  private final MemberDirectory directory;
  private final Seal seal;
  private volatile Consumer<PeerMessage> listener = message -> {};
  private volatile boolean complained;

  /** Make it before Hazelcast starts. */
  HazelcastPeers(MemberDirectory directory, ClusterKey key) {
    this.directory = directory;
    this.seal = new Seal(key);
    directory
        .getConfig()
        .addExecutorConfig(
            new ExecutorConfig(EXECUTOR, 1).setQueueCapacity(1000).setStatisticsEnabled(false))
        .getSerializationConfig()
        .addDataSerializableFactory(FACTORY_ID, type -> new Delivery(new byte[0]));
  }

  @Override
  public void send(String name, PeerMessage message) {
    sendTo(name::equals, message);
  }

  @Override
  public void sendToAll(PeerMessage message) {
    sendTo(Objects::nonNull, message);
  }

  @Override
  public void listen(Consumer<PeerMessage> onMessage) {
    listener = onMessage;
  }

  @Override
  public boolean refusesConnections(Card peer) {
    return Network.refuses(Network.parseAddress(peer.endpoint()));
  }

  private void sendTo(Predicate<String> names, PeerMessage message) {
    List<Member> others =
        directory.members().stream()
            .filter(member -> !member.localMember() && !member.isLiteMember())
            .toList();
    room.keySet().retainAll(others.stream().map(Member::getUuid).toList());
    for (Member member : others) {
      Semaphore free =
          room.computeIfAbsent(member.getUuid(), first -> new Semaphore(MAX_UNDELIVERED));
      if (names.test(member.getAttribute(MemberConfig.NAME)) && free.tryAcquire()) {
        submit(member, seal.close(message), free);
      }
    }
  }

  /** Without a callback, Hazelcast makes every hundredth call wait for its member. */
  private void submit(Member member, byte[] sealed, Semaphore free) {
    try {
      directory
          .getHazelcastInstance()
          .getExecutorService(EXECUTOR)
          .submitToMember(new Delivery(sealed), member, new Release(free));
    } catch (IllegalStateException | HazelcastException | RejectedExecutionException merging) {
      free.release();
    }
  }

  private record Release(Semaphore free) implements ExecutionCallback<Boolean> {
    @Override
    public void onResponse(Boolean delivered) {
      free.release();
    }

    @Override
    public void onFailure(Throwable lost) {
      free.release();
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
        listener.accept(seal.open(sealed));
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
