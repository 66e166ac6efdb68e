package io.weft.simulator;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Injects faults, each of which heals by itself. A run has only some of their kinds, so that rare
 * mixtures get their turn.
 */
final class Faults {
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

  /** A node that is away for less is never lost, whatever else happens to the ResourceManagers. */
  private static final int BRIEF_MILLIS = 800;

  /** A task that is lost with more than ten nodes fails, since it may be what takes them down. */
  private static final int MAX_PROCESS_FAULTS = 6;

  private final List<Kind> kinds = new ArrayList<>();
  private final Map<NodeHost, Long> lastHitMillis = new HashMap<>();
  private final World world;
  private final Timeline time;
  private int unhealed;
  private int storms;
  private int processFaults;
  private long diskLostAtMillis = -1;
  private boolean stopped;

  Faults(World world) {
    this.world = world;
    this.time = world.time();
    while (kinds.isEmpty()) {
      Stream.of(Kind.values()).filter(kind -> time.chance(0.35)).forEach(kinds::add);
    }
  }

  void start() {
    double each = world.script().messageFaults() / 3;
    if (each > 0) {
      world.links().degrade(each, each, each);
      excusingAll(() -> {});
      return;
    }
    time.after(
        time.random().nextInt(time.chance(0.3) ? 300 : 5000),
        () -> {
          if (!stopped) {
            Kind kind = time.oneOf(kinds);
            boolean spent = kind.endsProcesses() && ++processFaults > MAX_PROCESS_FAULTS;
            inject(spent ? Kind.NODE_STOP : kind);
            start();
          }
        });
  }

  void stop() {
    stopped = true;
    if (storms == 0) {
      world.links().degrade(0, 0, 0);
    }
  }

  boolean areHealed() {
    return unhealed == 0;
  }

  private void inject(Kind kind) {
    ManagerHost manager =
        world
            .active()
            .filter(active -> time.chance(0.6))
            .orElseGet(() -> time.oneOf(world.managers()));
    int millis = time.random().nextInt(time.chance(0.5) ? BRIEF_MILLIS : 12_000);
    Host victim = kind.name().startsWith("NODE") ? time.oneOf(world.nodes()) : manager;
    time.tell(kind + " " + victim + " for " + millis + " ms");
    Runnable heal = victim instanceof NodeHost node ? hit(node, kind, millis) : hit(manager, kind);
    unhealed++;
    time.after(
        millis,
        () -> {
          unhealed--;
          heal.run();
        });
  }

  private Runnable hit(ManagerHost manager, Kind kind) {
    return switch (kind) {
      case CRASH -> crash(manager);
      case STOP -> stop(manager);
      case TORN_CRASH -> crashInWrite(manager);
      case PAUSE -> pause(manager);
      case ISOLATE -> split(List.of(manager));
      case SPLIT ->
          excusingAll(split(world.hosts().stream().filter(host -> time.chance(0.5)).toList()));
      case CUT_ONE_WAY -> world.links().cut(manager, time.oneOf(world.managers()));
      case STORM -> excusingAll(storm());
      case BLACKOUT -> all(world.managers().stream().map(Faults::crash).toList());
      case LOSE_DISK -> loseDisk(manager);
      default -> failOver(manager);
    };
  }

  private Runnable hit(NodeHost node, Kind kind, int millis) {
    Long lastHit = lastHitMillis.put(node, time.nowMillis());
    if (kind.endsProcesses()
        || kind == Kind.NODE_ISOLATE
        || millis >= BRIEF_MILLIS
        || (lastHit != null && time.nowMillis() - lastHit < 10_000)
        || kinds.contains(Kind.PAUSE)
        || kinds.contains(Kind.ISOLATE)) {
      world.promises().excuse(node, kind == Kind.NODE_LOSE_POWER);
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

  private static Runnable crash(Host host) {
    host.crash();
    return host::start;
  }

  private static Runnable stop(Host host) {
    return all(List.of(host.stop(), host::start));
  }

  /**
   * The NodeManager and its containers are stopped in either order, and then the host goes down.
   */
  private Runnable reboot(NodeHost node, int millis) {
    int downAfterMillis = Math.min(millis, 1500);
    time.after(time.random().nextInt(downAfterMillis + 1), node::stop);
    time.after(time.random().nextInt(downAfterMillis + 1), node::stopProcesses);
    time.after(downAfterMillis, () -> node.powerOff(true));
    return node::start;
  }

  private Runnable crashInWrite(ManagerHost manager) {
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
                                    world.links().cut(inside, outside),
                                    world.links().cut(outside, inside))))
            .toList());
  }

  private Runnable storm() {
    storms++;
    world
        .links()
        .degrade(
            time.random().nextDouble(0.3),
            time.random().nextDouble(0.3),
            time.random().nextDouble(0.2));
    return () -> {
      if (--storms == 0) {
        world.links().degrade(0, 0, 0);
      }
    };
  }

  /** One at a time, as the promise has it: the last loss must have been made good. */
  private Runnable loseDisk(ManagerHost manager) {
    boolean whole =
        world.managers().stream()
            .allMatch(
                host ->
                    !host.incarnation().isOver()
                        && !host.incarnation().isPaused()
                        && host.isAmongAllInStep());
    if (world.managers().size() == 1
        || !whole
        || (diskLostAtMillis >= 0 && time.nowMillis() - diskLostAtMillis < 15_000)) {
      return () -> {};
    }
    diskLostAtMillis = time.nowMillis();
    time.tell("the disk of " + manager + " is lost");
    manager.crash();
    if (time.chance(0.5)) {
      manager.disk().wipe();
    } else {
      manager.disk().rot();
    }
    return manager::start;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It is refused whenever no standby is ready.
  private static Runnable failOver(ManagerHost manager) {
    manager.journal().handOver(null);
    return () -> {};
  }

  private Runnable excusingAll(Runnable heal) {
    world.nodes().forEach(node -> world.promises().excuse(node, false));
    return heal;
  }

  private static Runnable all(List<Runnable> heals) {
    return () -> heals.forEach(Runnable::run);
  }
}
