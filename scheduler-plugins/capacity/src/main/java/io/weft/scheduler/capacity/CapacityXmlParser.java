package io.weft.scheduler.capacity;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Tuning;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads Hadoop's {@code capacity-scheduler.xml}, with Hadoop's defaults. */
final class CapacityXmlParser {
  static final String PREFIX = "yarn.scheduler.capacity.";
  private static final String PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption.";
  private static final int DEFAULT_GRACE_MILLIS = 15_000;
  private static final int DEFAULT_MAX_APPS = 10_000;

  private final Map<String, CapacityQueueConfig> declared = new LinkedHashMap<>();
  private final QueueFile file;
  private final HadoopProperties properties;
  private final AllocationLimits allocationLimits;
  private final QueuePropertiesParser queueParser;

  CapacityXmlParser(QueueFile file) {
    this.file = file;
    this.properties =
        new HadoopProperties(
            Stream.concat(file.site().stream(), HadoopProperties.in(file.root()).stream())
                .toList());
    this.allocationLimits = AllocationLimits.ofHadoop(properties);
    this.queueParser = new QueuePropertiesParser(properties, allocationLimits);
  }

  CapacityConfiguration read() {
    readQueue(QueueInfo.ROOT, null, file.root());
    QueueHierarchy hierarchy = new QueueHierarchy(declared);
    boolean preemptionEnabled =
        properties.flag("yarn.resourcemanager.scheduler.monitor.enable", false)
            && !properties.flag(PREEMPTION + "observe_only", false);
    Tuning tuning =
        Tuning.DEFAULT
            .withCountsCpus(countsCpus())
            .withPreemptionGrace(
                properties.millis(PREEMPTION + "max_wait_before_kill", DEFAULT_GRACE_MILLIS));
    CapacityConfiguration configuration =
        new CapacityConfiguration(
            hierarchy,
            MappingRuleParser.read(properties, hierarchy, file),
            properties.flag(PREFIX + "queue-mappings-override.enable", false),
            properties.integer(PREFIX + "maximum-applications", 0, DEFAULT_MAX_APPS),
            properties.integer(PREFIX + "global-queue-max-application", -1, 0),
            properties.integer("yarn.cluster.max-application-priority", 0, 0),
            allocationLimits,
            tuning,
            preemptionEnabled ? Duration.ZERO : null,
            null,
            0,
            userMaxApps(),
            true);
    properties.warnOfUnread(file, "yarn.scheduler.fair.", "yarn.scheduler.increment-");
    return configuration;
  }

  private void readQueue(
      String path, @Nullable CapacityQueueConfig parentConfig, Setting declaration) {
    String prefix = PREFIX + path + ".";
    Optional<Setting> list =
        properties.findIncludingBlank(prefix, "queues").filter(each -> !each.text().isBlank());
    boolean legacyAutoCreation = properties.flag(prefix + "auto-create-child-queue.enabled", false);
    boolean flexibleAutoCreation =
        properties.flag(prefix + "auto-queue-creation-v2.enabled", false);
    boolean parent = list.isPresent() || legacyAutoCreation || flexibleAutoCreation;
    if (parentConfig == null && !parent) {
      throw declaration.refusal(
          "the property " + prefix + "queues is missing; it lists the queues at the top");
    }
    if (QueuePaths.upwards(path).count() > QueuePaths.MAX_DEPTH) {
      throw declaration.refusal("queues are nested more than " + QueuePaths.MAX_DEPTH + " deep");
    }
    CapacityQueueConfig config = queueParser.read(List.of(prefix), parentConfig, parent, false);
    declared.put(path, config);
    list.ifPresent(
        names -> {
          Stream.of(names.value().split(","))
              .filter(name -> !name.isBlank())
              .map(name -> QueuePaths.child(path, name, names))
              .distinct()
              .forEach(config.children::add);
          config.children.forEach(child -> readQueue(child, config, names));
          if (isLegacyMode()) {
            checkCapacities(path, config, names);
          }
        });
    if (legacyAutoCreation) {
      CapacityQueueConfig leafTemplate =
          queueParser.read(List.of(prefix + "leaf-queue-template."), config, false, false);
      leafTemplate.maxApps = Integer.MAX_VALUE; // Hadoop does not count these queues' apps.
      config.templates =
          new CapacityQueueConfig.AutoCreationTemplates(
              leafTemplate,
              null,
              leafTemplate,
              1,
              properties.integer(
                  prefix + "auto-create-child-queue.max-queues",
                  0,
                  CapacityQueueConfig.DEFAULT_MAX_QUEUES));
    } else if (flexibleAutoCreation) {
      config.templates = flexibleTemplates(path, config);
    }
  }

  /** Reads the templates of Hadoop's flexible queue creation, {@code auto-queue-creation-v2}. */
  private CapacityQueueConfig.AutoCreationTemplates flexibleTemplates(
      String path, CapacityQueueConfig config) {
    String section = ".auto-queue-creation-v2.";
    String own = PREFIX + path + section;
    List<String> direct = List.of(own, PREFIX + QueuePaths.parentOf(path) + ".*" + section);
    BiFunction<List<String>, String, List<String>> prefixes =
        (sections, kind) ->
            sections.stream()
                .flatMap(each -> Stream.of(each + kind + "template.", each + "template."))
                .toList();
    CapacityQueueConfig parentTemplate =
        queueParser.read(prefixes.apply(direct, "parent-"), config, true, true);
    boolean byWeight =
        childCapacities(config).stream().allMatch(Capacity.Weight.class::isInstance)
            || !isLegacyMode();
    if (!byWeight) {
      file.warn(
          properties.find(own + "enabled").orElseThrow(),
          "no queue is created here, since the declared ones have no weights");
    }
    return new CapacityQueueConfig.AutoCreationTemplates(
        queueParser.read(prefixes.apply(direct, "leaf-"), config, false, true),
        parentTemplate,
        queueParser.read(
            prefixes.apply(List.of(PREFIX + path + ".*" + section), "leaf-"),
            parentTemplate,
            false,
            true),
        byWeight
            ? properties.integer(
                own + "maximum-queue-depth",
                0,
                properties.integer(PREFIX + "auto-queue-creation-v2.maximum-queue-depth", 0, 2))
            : 0,
        properties.integer(own + "max-queues", 0, CapacityQueueConfig.DEFAULT_MAX_QUEUES));
  }

  private void checkCapacities(String path, CapacityQueueConfig parent, Setting list) {
    List<Capacity> capacities = childCapacities(parent);
    if (capacities.stream()
            .filter(each -> !each.equals(new Capacity.Percentage(0)))
            .map(Object::getClass)
            .distinct()
            .count()
        > 1) {
      throw list.refusal(
          "these queues mix percentages, weights and sizes; give all their capacities in one way");
    }
    boolean isRoot = path.equals(QueueInfo.ROOT);
    boolean sizes = capacities.stream().anyMatch(Capacity.Absolute.class::isInstance);
    if (!isRoot && sizes != parent.capacity instanceof Capacity.Absolute) {
      throw list.refusal(
          "these queues' capacities must be sizes if that of " + path + " is, and only then");
    }
    Resources sum =
        capacities.stream()
            .map(each -> each.size(Resources.NONE))
            .reduce(Resources.NONE, Resources::plus);
    if (!isRoot
        && !(countsCpus() ? sum : sum.withoutCpus()).fitsIn(parent.capacity.size(Resources.NONE))) {
      throw list.refusal(
          "these queues' capacities add up to " + sum + ", which is more than that of " + path);
    }
    if (capacities.stream().allMatch(Capacity.Percentage.class::isInstance)) {
      checkPercentages(
          path,
          isRoot ? new Capacity.Percentage(1) : parent.capacity,
          capacities.stream().mapToDouble(Capacity::fraction).sum(),
          list);
    }
  }

  private void checkPercentages(String path, Capacity own, double sum, Setting list) {
    boolean sumIsZero = sum <= Capacity.TOLERANCE;
    boolean allowsZeroSum =
        !(own instanceof Capacity.Percentage)
            || properties.flag(PREFIX + path + ".allow-zero-capacity-sum", false);
    if (sumIsZero
        ? !allowsZeroSum && own.fraction() > Capacity.TOLERANCE
        : Math.abs(sum - 1) > Capacity.TOLERANCE) {
      throw list.refusal(
          String.format(
              Locale.ROOT, "these queues' capacities add up to %.2f, and not to 100", 100 * sum));
    }
    if (!sumIsZero && !allowsZeroSum && own.fraction() == 0) {
      throw list.refusal("these queues have capacities, and " + path + " has none to give them");
    }
  }

  private List<Capacity> childCapacities(CapacityQueueConfig parent) {
    return parent.children.stream()
        .map(child -> requireNonNull(declared.get(child)).capacity)
        .toList();
  }

  private boolean isLegacyMode() {
    return properties.flag(PREFIX + "legacy-queue-mode.enabled", true);
  }

  private boolean countsCpus() {
    return properties
        .find(PREFIX + "resource-calculator")
        .map(
            calculator ->
                switch (QueuePaths.lastPart(calculator.value())) {
                  case "DominantResourceCalculator" -> true;
                  case "DefaultResourceCalculator" -> false;
                  default ->
                      throw calculator.refusal(
                          "expected Hadoop's DefaultResourceCalculator or DominantResourceCalculator");
                })
        .orElse(false);
  }

  private ToIntFunction<String> userMaxApps() {
    String prefix = PREFIX + "user.";
    String key = "max-parallel-apps";
    Map<String, Integer> limits = new HashMap<>();
    properties.namesUnder(prefix).stream()
        .filter(name -> name.substring(prefix.length()).endsWith("." + key))
        .forEach(
            name ->
                limits.put(
                    name.substring(prefix.length(), name.length() - key.length() - 1),
                    properties.integer(name, 0, Integer.MAX_VALUE)));
    int defaultLimit = properties.integer(prefix + key, 0, Integer.MAX_VALUE);
    return user -> limits.getOrDefault(user, defaultLimit);
  }
}
