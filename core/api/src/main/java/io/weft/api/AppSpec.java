package io.weft.api;

import static java.util.Objects.requireNonNullElse;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The description of an app, which a user submits. An app has tasks, services or a master of its
 * own, and only one of the three.
 *
 * @param name a name for people, which need not be unique
 * @param queue the queue that the user wants, or null to let the scheduler choose
 * @param priority an app with a higher priority goes first; null means the queue's default
 * @param tasks the groups of tasks, which run until they finish
 * @param services the services, which are kept running
 * @param bus the name of an event bus that the app shares with its owner's other apps, or null to
 *     give the app its own bus
 * @param master the user's own master, or null
 * @param namedAfter null if the user chose the name. For a default name, this is where the name
 *     came from: the spec's file, the jar's folder or {@link #UNKNOWN_PLACE}. Services or a
 *     schedule with a default name replace existing ones only if those came from the same place.
 * @param group the group whose members may do all that the app's owner may. With null, services
 *     keep the group that they have, and {@link #NO_GROUP} takes it away.
 * @param webhooks where alerts about the app are posted, which a spec's file calls {@code notify}
 * @param schedule when the job runs, or null to run it once
 */
public record AppSpec(
    String name,
    @Nullable String queue,
    @Nullable Integer priority,
    List<TaskSpec> tasks,
    List<ServiceSpec> services,
    @Nullable String bus,
    @Nullable CustomMaster master,
    @Nullable String namedAfter,
    @Nullable String group,
    List<Webhook> webhooks,
    @Nullable Schedule schedule) {
  public static final int MAX_NAME_LENGTH = 128;

  /** The value of {@code namedAfter} for a spec that has no name and came from no file. */
  public static final String UNKNOWN_PLACE = "unknown";

  /** The value of {@code group} with which an owner takes an app out of its group. */
  public static final String NO_GROUP = "none";

  private static final int MAX_GROUPS = 1000;
  private static final int MAX_SERVICES = 100;
  private static final int MAX_PER_NODE_SERVICES = 8;
  private static final int MAX_PATH_LENGTH = 4096;

  public AppSpec {
    Checks.singleLine("the app's name", name, MAX_NAME_LENGTH);
    if (queue != null) {
      Checks.singleLine("the queue's name", queue, MAX_NAME_LENGTH);
    }
    if (bus != null) {
      Checks.identifier("a bus's name", bus);
    }
    if (group != null) {
      Checks.singleLine("the group's name", group, MAX_NAME_LENGTH);
    }
    if (namedAfter != null) {
      Checks.range("the length of namedAfter", namedAfter.length(), 1, MAX_PATH_LENGTH);
    }
    // Release 0.1.0 stored no webhooks.
    webhooks = List.copyOf(requireNonNullElse(webhooks, List.of()));
    checkWebhooks(webhooks);
    tasks = List.copyOf(tasks);
    services = List.copyOf(services);
    if (master != null) {
      Checks.require(
          tasks.isEmpty() && services.isEmpty(), "an app with a master has no tasks or services");
    } else if (services.isEmpty()) {
      checkTasks(tasks);
    } else {
      Checks.require(tasks.isEmpty(), "an app has tasks or services, not both");
      checkServices(services);
      ServiceLinks.check(name, services);
    }
    if (schedule != null) {
      Checks.require(
          tasks.stream().allMatch(task -> task.launch().stdin() == null),
          "a schedule's runs have no client to give them 'stdin'");
      Checks.require(
          services.isEmpty(), "a schedule is for tasks or a master; services keep running");
      Checks.require(
          master == null || !master.external(),
          "a schedule cannot start a master that runs outside the cluster");
    }
    Checks.require(
        (services.isEmpty() && schedule == null) || !name.matches("last|\\.\\.?|app-\\d+"),
        "an app with services or a schedule is found by its name, and '"
            + name
            + "' means something else");
  }

  /** Creates a spec without a group, webhooks or a schedule, whose name the user chose. */
  public AppSpec(
      String name,
      @Nullable String queue,
      @Nullable Integer priority,
      List<TaskSpec> tasks,
      List<ServiceSpec> services,
      @Nullable String bus,
      @Nullable CustomMaster master) {
    this(name, queue, priority, tasks, services, bus, master, null, null, List.of(), null);
  }

  public static AppSpec ofTasks(String name, List<TaskSpec> tasks) {
    return new AppSpec(name, null, null, tasks, List.of(), null, null);
  }

  public static AppSpec ofServices(String name, List<ServiceSpec> services) {
    return new AppSpec(name, null, null, List.of(), services, null, null);
  }

  public static AppSpec ofMaster(String name, CustomMaster master) {
    return new AppSpec(name, null, null, List.of(), List.of(), null, master);
  }

  public AppSpec withQueue(@Nullable String newQueue) {
    Copy copy = new Copy();
    copy.queue = newQueue;
    return copy.build();
  }

  public AppSpec withPriority(@Nullable Integer newPriority) {
    Copy copy = new Copy();
    copy.priority = newPriority;
    return copy.build();
  }

  public AppSpec withBus(@Nullable String newBus) {
    Copy copy = new Copy();
    copy.bus = newBus;
    return copy.build();
  }

  public AppSpec withNamedAfter(@Nullable String origin) {
    Copy copy = new Copy();
    copy.namedAfter = origin;
    return copy.build();
  }

  public AppSpec withGroup(@Nullable String newGroup) {
    Copy copy = new Copy();
    copy.group = newGroup;
    return copy.build();
  }

  public AppSpec withWebhooks(List<Webhook> newWebhooks) {
    Copy copy = new Copy();
    copy.webhooks = newWebhooks;
    return copy.build();
  }

  public AppSpec withSchedule(@Nullable Schedule newSchedule) {
    Copy copy = new Copy();
    copy.schedule = newSchedule;
    return copy.build();
  }

  /** Returns the groups of tasks so that each follows all those that it comes after. */
  public List<TaskSpec> tasksInOrder() {
    return TaskGraph.sorted(tasks);
  }

  /** The kind of standard input that a client streams to the app's only task, or null. */
  public @Nullable Stdin stdin() {
    return tasks.isEmpty() ? null : tasks.get(0).launch().stdin();
  }

  public AppSpec withoutStdin() {
    List<TaskSpec> plain =
        tasks.stream().map(task -> task.withLaunch(task.launch().withStdin(null))).toList();
    Copy copy = new Copy();
    copy.tasks = plain;
    return copy.build();
  }

  public boolean hasServices() {
    return !services.isEmpty();
  }

  public Optional<ServiceSpec> service(String serviceName) {
    return services.stream().filter(service -> service.name().equals(serviceName)).findFirst();
  }

  public AppSpec withServices(List<ServiceSpec> newServices) {
    Copy copy = new Copy();
    copy.services = newServices;
    return copy.build();
  }

  /** Returns the launches of the app's tasks, services or master. */
  public List<Launch> launches() {
    return Stream.of(
            tasks.stream().map(TaskSpec::launch),
            services.stream().map(ServiceSpec::launch),
            Stream.ofNullable(master).map(CustomMaster::launch))
        .flatMap(launches -> launches)
        .toList();
  }

  /** Returns every uploaded file that the app's launches use. */
  public List<FileRef> uploads() {
    return launches().stream().flatMap(launch -> launch.uploads().stream()).distinct().toList();
  }

  /**
   * Returns the names of the stored secrets that the app's launches, exposed ports and webhooks
   * use.
   */
  public List<String> storedSecrets() {
    return Stream.of(
            launches().stream().flatMap(launch -> launch.storedSecretNames().stream()),
            services.stream()
                .flatMap(service -> service.expose().stream())
                .flatMap(expose -> Stream.ofNullable(expose.tls())),
            webhooks.stream().flatMap(webhook -> Stream.ofNullable(webhook.secret())))
        .flatMap(names -> names)
        .distinct()
        .toList();
  }

  private static void checkWebhooks(List<Webhook> webhooks) {
    Checks.range("the number of webhooks", webhooks.size(), 0, Webhook.MAX_PER_LIST);
    Checks.require(
        webhooks.stream().allMatch(webhook -> AlertEvent.OF_APPS.containsAll(webhook.on())),
        "an app's webhook takes only the events " + AlertEvent.OF_APPS);
  }

  private static void checkServices(List<ServiceSpec> services) {
    Checks.range("the number of services", services.size(), 1, MAX_SERVICES);
    Checks.range(
        "the number of instances",
        services.stream().mapToLong(ServiceSpec::maxInstances).sum(),
        0,
        ServiceSpec.MAX_INSTANCES);
    Checks.range(
        "the number of per-node services",
        services.stream().filter(ServiceSpec::perNode).count(),
        0,
        MAX_PER_NODE_SERVICES);
    Set<String> names = new HashSet<>();
    for (ServiceSpec service : services) {
      Checks.require(names.add(service.name()), "two services are named '" + service.name() + "'");
    }
  }

  private static void checkTasks(List<TaskSpec> tasks) {
    Checks.range("the number of task groups", tasks.size(), 1, MAX_GROUPS);
    Checks.range(
        "the number of tasks", tasks.stream().mapToLong(TaskSpec::count).sum(), 1, Ask.MAX_COUNT);
    for (TaskSpec task : tasks) {
      Checks.require(
          task.launch().stdin() == null
              || (tasks.size() == 1 && task.count() == 1 && !task.rules().speculate()),
          "'stdin' needs an app of one task, without 'speculate'");
    }
    TaskGraph.check(tasks);
  }

  /** The fields of a copy, which a {@code with} method changes before they are checked. */
  private final class Copy {
    String name = AppSpec.this.name;
    @Nullable String queue = AppSpec.this.queue;
    @Nullable Integer priority = AppSpec.this.priority;
    List<TaskSpec> tasks = AppSpec.this.tasks;
    List<ServiceSpec> services = AppSpec.this.services;
    @Nullable String bus = AppSpec.this.bus;
    @Nullable CustomMaster master = AppSpec.this.master;
    @Nullable String namedAfter = AppSpec.this.namedAfter;
    @Nullable String group = AppSpec.this.group;
    List<Webhook> webhooks = AppSpec.this.webhooks;
    @Nullable Schedule schedule = AppSpec.this.schedule;

    AppSpec build() {
      return new AppSpec(
          name,
          queue,
          priority,
          tasks,
          services,
          bus,
          master,
          namedAfter,
          group,
          webhooks,
          schedule);
    }
  }
}
