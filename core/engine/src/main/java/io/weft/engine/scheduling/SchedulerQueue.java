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

/** One queue: its usage, its rules, and its children in the order of their turns. */
final class SchedulerQueue extends Schedulable implements QueueInfo {
  private static final double DEFAULT_MASTER_SHARE = 0.25;

  /** One user's apps in this queue. */
  static final class QueueUser implements QueueInfo.User {
    final String name;
    final Set<SchedulerApp> apps = new LinkedHashSet<>();
    final ResourceUsage usage = new ResourceUsage();

    QueueUser(String name) {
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
  final Map<String, QueueUser> users = new LinkedHashMap<>();

  /** The child apps and queues that request something which their limits allow. */
  final MaskTree<Schedulable> candidates = new MaskTree<>();

  /** For each user who is over the user limit, the apps that are skipped for that reason. */
  final Map<String, List<SchedulerApp>> heldBack = new LinkedHashMap<>();

  /** This queue, and then its ancestors. */
  final List<SchedulerQueue> upwards;

  private final String path;

  /** Whether the policy lists the queue. Any other queue exists only while it has apps. */
  boolean declared;

  QueueRules rules = QueueRules.DEFAULT;
  Resources cluster = Resources.NONE;

  /** Promised to the requests in and below this queue that are preempting. */
  Resources promised = Resources.NONE;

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
  public int apps() {
    return usage.apps;
  }

  @Override
  public Collection<QueueUser> users() {
    return Collections.unmodifiableCollection(users.values());
  }

  QueueUser queueUser(String user) {
    return requireNonNull(users.get(user));
  }

  /** The apps in this queue, without those in the queues below it. */
  Stream<SchedulerApp> ownApps() {
    return users.values().stream().flatMap(user -> user.apps.stream());
  }

  /** This queue and all below it, parents first. */
  Stream<SchedulerQueue> downwards() {
    return Stream.concat(
        Stream.of(this), children.values().stream().flatMap(SchedulerQueue::downwards));
  }

  /** What the queue may still take, or null if it has no maximum. */
  @Nullable Resources headroom() {
    return rules
        .maximum()
        .map(maximum -> maximum.minus(allocated()).minus(promised).minus(held.all()))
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

  boolean isWithinMasterLimit(Resources size) {
    Resources limit = masterLimit();
    return limit == null
        || usage.masters.isNone()
        || size.fitsIn(limit.minus(usage.masters.value()));
  }

  /** The shapes that the candidates request and that this queue's limits allow. */
  Mask allowed(Shapes shapes) {
    Resources headroom = headroom();
    if (headroom == null && usage.masters.isNone()) {
      return candidates.union();
    }
    return candidates
        .union()
        .filter(
            bit -> {
              Shape shape = shapes.get(bit);
              return (headroom == null || shape.size().fitsIn(headroom))
                  && (!shape.master() || isWithinMasterLimit(shape.size()));
            });
  }
}
