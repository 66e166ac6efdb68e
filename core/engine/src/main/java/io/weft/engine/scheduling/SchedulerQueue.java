package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueueRules;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One queue: its totals, its rules, and the line of those below it that want something. */
final class SchedulerQueue extends Schedulable implements QueueInfo {
  private static final double DEFAULT_MASTER_SHARE = 0.25;

  /** One user's apps in this queue. */
  static final class Member implements QueueInfo.User {
    final String name;
    final Set<SchedulerApp> apps = new LinkedHashSet<>();
    final ResourceUsage usage = new ResourceUsage();

    Member(String name) {
      this.name = name;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public int apps() {
      return usage.apps;
    }

    @Override
    public Resources allocated() {
      return usage.allocated.value();
    }

    @Override
    public boolean isWaiting() {
      return !usage.pending.isNone();
    }
  }

  final @Nullable SchedulerQueue parent;
  final Map<String, SchedulerQueue> children = new LinkedHashMap<>();
  final Map<String, Member> members = new LinkedHashMap<>();
  final MaskTree<Schedulable> line = new MaskTree<>();

  /** By user, the apps that are out of line because of the user's limit. */
  final Map<String, List<SchedulerApp>> heldBack = new LinkedHashMap<>();

  /** Itself, and then its ancestors. */
  final List<SchedulerQueue> upwards;

  private final String path;
  final ResourceUsage usage = new ResourceUsage();
  boolean declared;
  QueueRules rules = QueueRules.DEFAULT;
  Resources cluster = Resources.NONE;

  /** Promised to the queues below it that are preempting. */
  Resources claimed = Resources.NONE;

  /** What replacements need beyond the room that their apps are counted with. */
  final HeldResources held = new HeldResources();

  SchedulerQueue(String path, @Nullable SchedulerQueue parent, long age) {
    super(age);
    this.path = path;
    this.parent = parent;
    this.upwards =
        Stream.concat(Stream.of(this), parent == null ? Stream.of() : parent.upwards.stream())
            .toList();
  }

  @Override
  public String path() {
    return path;
  }

  @Override
  public Optional<QueueInfo> parent() {
    return Optional.ofNullable(parent);
  }

  @Override
  public Collection<SchedulerQueue> children() {
    return Collections.unmodifiableCollection(children.values());
  }

  @Override
  public Resources cluster() {
    return cluster;
  }

  @Override
  public QueueRules rules() {
    return rules;
  }

  @Override
  public Resources allocated() {
    return usage.allocated.value();
  }

  @Override
  public Resources waiting() {
    return usage.pending.value();
  }

  @Override
  public int apps() {
    return usage.apps;
  }

  @Override
  public Collection<Member> users() {
    return Collections.unmodifiableCollection(members.values());
  }

  Member member(String user) {
    return requireNonNull(members.get(user));
  }

  /** Its own apps, and not those of the queues below it. */
  Stream<SchedulerApp> applicants() {
    return members.values().stream().flatMap(member -> member.apps.stream());
  }

  /** Itself and all below it, parents first. */
  Stream<SchedulerQueue> downwards() {
    return Stream.concat(
        Stream.of(this), children.values().stream().flatMap(SchedulerQueue::downwards));
  }

  /** What it may still take, or null if it has no maximum. */
  @Nullable Resources headroom() {
    return rules
        .maximum()
        .map(maximum -> maximum.minus(allocated()).minus(claimed).minus(held.all()))
        .orElse(null);
  }

  boolean hasHeadroomFor(Resources size) {
    Resources headroom = headroom();
    return headroom == null || size.fitsIn(headroom);
  }

  @Nullable Resources masterLimit() {
    return rules
        .masterLimit()
        .orElseGet(() -> parent == null ? cluster.times(DEFAULT_MASTER_SHARE) : null);
  }

  boolean hasRoomForMaster(Resources size) {
    Resources limit = masterLimit();
    return limit == null
        || usage.masters.isNone()
        || size.fitsIn(limit.minus(usage.masters.value()));
  }

  /** Those in its line that its limits allow. */
  Mask allowed(Shapes shapes) {
    Resources headroom = headroom();
    if (headroom == null && usage.masters.isNone()) {
      return line.union();
    }
    return line.union()
        .filter(
            bit -> {
              Shape shape = shapes.get(bit);
              return (headroom == null || shape.size().fitsIn(headroom))
                  && (!shape.master() || hasRoomForMaster(shape.size()));
            });
  }
}
