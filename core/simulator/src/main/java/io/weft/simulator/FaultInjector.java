package io.weft.simulator;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Injects random faults, each of which heals after a while. A run uses only some kinds of fault, so
 * that rare combinations get their turn.
 */
final class FaultInjector {
  /** By then all has settled that can without an operator. */
  private static final long ADVICE_AFTER_MILLIS = 120_000;

  private enum Kind {
    CRASH,
    TORN_CRASH,
    PAUSE,
    ISOLATE,
    SPLIT,
    CUT_ONE_WAY,
    STORM,
    BLACKOUT,
    LOSE_DISK,
    FAILOVER,
    STOP,
    RESIZE,
    NODE_CRASH,
    NODE_STOP,
    NODE_STOP_CONTAINERS,
    NODE_REBOOT,
    NODE_LOSE_POWER,
    NODE_PAUSE,
    NODE_ISOLATE;

    boolean endsProcesses() {
      return this == NODE_STOP_CONTAINERS || this == NODE_REBOOT || this == NODE_LOSE_POWER;
    }
  }

  /**
   * A node that is away for less than this is never lost, whatever happens to the ResourceManagers
   * meanwhile.
   */
  private static final int BRIEF_MILLIS = 800;

  /**
   * Limits the faults that end processes. A task that is lost with more than ten nodes fails, since
   * it may be what takes them down.
   */
  private static final int MAX_PROCESS_FAULTS = 6;

  private final List<Kind> kinds = new ArrayList<>();
  private final Map<NodeManagerHost, Long> lastFaultMillis = new HashMap<>();
  private final World world;
  private final Timeline time;
  private final Resizer resizer;
  private int unhealed;
  private int storms;
  private int processFaults;
  private long diskLostAtMillis = -1;
  private long isolatedAtMillis = -1;
  private boolean stopped;

  FaultInjector(World world) {
    this(world, null);
  }

  /**
   * A run with several spells of faults keeps one {@code operator}, who knows the earlier removals.
   */
  FaultInjector(World world, @Nullable Resizer operator) {
    this.world = world;
    this.time = world.time();
    while (kinds.isEmpty()) {
      Stream.of(Kind.values()).filter(kind -> time.chance(0.35)).forEach(kinds::add);
    }
    // Fewer than three voters do not survive a lost disk, and a lone voter gives no vote to one
    // newcomer.
    this.resizer =
        operator != null ? operator : new Resizer(world, kinds.contains(Kind.LOSE_DISK) ? 3 : 2);
  }

  void start() {
    double each = world.script().messageFaults() / 3;
    if (each > 0) {
      world.network().degrade(each, each, each);
      allowingNodeLoss(() -> {});
      return;
    }
    time.after(
        time.random().nextInt(time.chance(0.3) ? 300 : 5000),
        () -> {
          if (!stopped) {
            Kind kind = time.oneOf(kinds);
            boolean overLimit = kind.endsProcesses() && ++processFaults > MAX_PROCESS_FAULTS;
            inject(overLimit ? Kind.NODE_STOP : kind);
            start();
          }
        });
  }

  void stop() {
    time.after(ADVICE_AFTER_MILLIS, resizer::relistOutsiders);
    stopped = true;
    if (storms == 0) {
      world.network().degrade(0, 0, 0);
    }
  }

  boolean areHealed() {
    return unhealed == 0 && resizer.isSettled();
  }

  private void inject(Kind kind) {
    ResourceManagerHost manager =
        world
            .active()
            .filter(active -> time.chance(0.6))
            .orElseGet(() -> time.oneOf(world.resourceManagers()));
    int millis = time.random().nextInt(time.chance(0.5) ? BRIEF_MILLIS : 12_000);
    Host victim = kind.name().startsWith("NODE") ? time.oneOf(world.nodes()) : manager;
    time.log(kind + " " + victim + " for " + millis + " ms");
    Runnable heal =
        victim instanceof NodeManagerHost node
            ? injectInto(node, kind, millis)
            : injectInto(manager, kind);
    unhealed++;
    time.after(
        millis,
        () -> {
          unhealed--;
          heal.run();
        });
  }

  /** Injects a fault, and returns the action that heals it. */
  private Runnable injectInto(ResourceManagerHost manager, Kind kind) {
    return switch (kind) {
      case CRASH -> crash(manager);
      case STOP -> stop(manager);
      case TORN_CRASH -> crashInWrite(manager);
      case PAUSE -> pause(manager);
      case ISOLATE -> isolate(manager);
      case SPLIT ->
          allowingNodeLoss(split(world.hosts().stream().filter(host -> time.chance(0.5)).toList()));
      case CUT_ONE_WAY -> world.network().cut(manager, time.oneOf(world.resourceManagers()));
      case STORM -> allowingNodeLoss(storm());
      case BLACKOUT -> all(world.resourceManagers().stream().map(FaultInjector::crash).toList());
      case LOSE_DISK -> loseDisk(manager);
      case RESIZE -> resizer.resize(manager);
      default -> failOver(manager);
    };
  }

  private Runnable injectInto(NodeManagerHost node, Kind kind, int millis) {
    Long lastFault = lastFaultMillis.put(node, time.nowMillis());
    if (kind.endsProcesses()
        || kind == Kind.NODE_ISOLATE
        || millis >= BRIEF_MILLIS
        || (lastFault != null && time.nowMillis() - lastFault < 10_000)
        || kinds.contains(Kind.PAUSE)
        || kinds.contains(Kind.ISOLATE)) {
      world.promises().allowNodeLoss(node, kind == Kind.NODE_LOSE_POWER);
    }
    return switch (kind) {
      case NODE_STOP -> stop(node);
      case NODE_STOP_CONTAINERS -> {
        node.stopProcesses();
        yield () -> {};
      }
      case NODE_REBOOT -> reboot(node, millis);
      case NODE_LOSE_POWER -> {
        node.powerOff(false);
        yield node::start;
      }
      case NODE_PAUSE -> pause(node);
      case NODE_ISOLATE -> split(List.of(node));
      default -> crash(node);
    };
  }

  /**
   * A lone ResourceManager stays active while it is cut off. It loses no node to one such fault. If
   * only some nodes get through between two, it rightly loses the others.
   */
  private Runnable isolate(ResourceManagerHost manager) {
    boolean again = isolatedAtMillis >= 0 && time.nowMillis() - isolatedAtMillis < 20_000;
    isolatedAtMillis = time.nowMillis();
    Runnable heal = split(List.of(manager));
    return again && world.members().size() == 1 ? allowingNodeLoss(heal) : heal;
  }

  private static Runnable crash(Host host) {
    host.crash();
    return host::start;
  }

  private static Runnable stop(Host host) {
    return all(List.of(host.stop(), host::start));
  }

  /** Stops the NodeManager and its containers in either order, and then powers the host off. */
  private Runnable reboot(NodeManagerHost node, int millis) {
    int downAfterMillis = Math.min(millis, 1500);
    time.after(time.random().nextInt(downAfterMillis + 1), node::stop);
    time.after(time.random().nextInt(downAfterMillis + 1), node::stopProcesses);
    time.after(downAfterMillis, () -> node.powerOff(true));
    return node::start;
  }

  private Runnable crashInWrite(ResourceManagerHost manager) {
    manager.disk().crashInStep(time.random().nextInt(6));
    return () -> {
      manager.disk().crashInStep(-1);
      manager.start();
    };
  }

  private static Runnable pause(Host host) {
    Incarnation incarnation = host.incarnation();
    incarnation.pause();
    return incarnation::resume;
  }

  private Runnable split(List<? extends Host> side) {
    return all(
        side.stream()
            .flatMap(
                inside ->
                    world.hosts().stream()
                        .filter(host -> !side.contains(host))
                        .flatMap(
                            outside ->
                                Stream.of(
                                    world.network().cut(inside, outside),
                                    world.network().cut(outside, inside))))
            .toList());
  }

  private Runnable storm() {
    storms++;
    world
        .network()
        .degrade(
            time.random().nextDouble(0.3),
            time.random().nextDouble(0.3),
            time.random().nextDouble(0.2));
    return () -> {
      if (--storms == 0) {
        world.network().degrade(0, 0, 0);
      }
    };
  }

  /**
   * Wipes or corrupts a ResourceManager's disk. The promises cover only one lost disk at a time, so
   * this does nothing until the last loss has been repaired.
   */
  private Runnable loseDisk(ResourceManagerHost manager) {
    boolean allInSync =
        world.members().stream()
            .allMatch(
                host ->
                    !host.incarnation().hasEnded()
                        && !host.incarnation().isPaused()
                        && host.seesAllInSync());
    if (world.resourceManagers().size() == 1
        || resizer.mayHaveRemoved(manager)
        || !allInSync
        || (diskLostAtMillis >= 0 && time.nowMillis() - diskLostAtMillis < 15_000)) {
      return () -> {};
    }
    diskLostAtMillis = time.nowMillis();
    time.log("the disk of " + manager + " is lost");
    manager.crash();
    // The manual has the operator bring a member's list up to date before it gets an empty folder.
    manager.list(world.resourceManagers().size());
    if (time.chance(0.5)) {
      manager.disk().wipe();
    } else {
      manager.disk().corrupt();
    }
    return manager::start;
  }

  @SuppressWarnings(
      "FutureReturnValueIgnored") // The hand-over may be refused if no standby is ready.
  private static Runnable failOver(ResourceManagerHost manager) {
    manager.journal().handOver(null);
    return () -> {};
  }

  private Runnable allowingNodeLoss(Runnable heal) {
    world.nodes().forEach(node -> world.promises().allowNodeLoss(node, false));
    return heal;
  }

  private static Runnable all(List<Runnable> heals) {
    return () -> heals.forEach(Runnable::run);
  }
}
