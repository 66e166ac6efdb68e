package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.Setting;
import io.weft.protocol.Codec;
import io.weft.protocol.QueueConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A queue file as its author wrote it, with the {@code yarn-site.xml} that goes with it. This is
 * also the body of the request that applies a queue file.
 *
 * @param file the file's name, for messages
 */
public record QueueText(
    String file, String text, @Nullable String siteFile, @Nullable String site) {
  /**
   * The target of the processing instruction in which an XML file may carry its {@code
   * yarn-site.xml}. Hadoop skips such an instruction.
   */
  static final String SITE_INSTRUCTION = "yarn-site";

  private static final String SITE = "yarn-site.xml";
  private static final int MAX_WARNINGS = 100;

  /**
   * The prefixes of the properties that concern the scheduler. The rest of {@code yarn-site.xml} is
   * about other things, and may hold secrets.
   */
  private static final List<String> SCHEDULER_PREFIXES =
      List.of(
          "yarn.scheduler.",
          "yarn.acl.enable",
          "yarn.cluster.max-application-priority",
          "yarn.resource-types.",
          "yarn.node-labels.enabled",
          "yarn.resourcemanager.scheduler.monitor.enable",
          "yarn.resourcemanager.monitor.capacity.preemption.");

  public QueueText {
    requireNonNull(file);
    requireNonNull(text);
  }

  /**
   * Reads a queue file. If {@code site} is null, an XML file uses the {@code yarn-site.xml} beside
   * it, as in Hadoop.
   */
  public static QueueText read(Path file, @Nullable Path site) {
    String text = textOf(file);
    Path beside = file.resolveSibling(SITE);
    Path chosen =
        site == null && XmlTree.isXml(text) && Files.isRegularFile(beside) ? beside : site;
    return new QueueText(
        file.toString(),
        text,
        chosen == null ? null : chosen.toString(),
        chosen == null ? null : textOf(chosen));
  }

  /** Decodes the JSON body of a request. */
  public static QueueText ofRequest(byte[] body) {
    try {
      return Codec.decode(body, QueueText.class);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(
          "the body is JSON with a 'file' name and its 'text', and perhaps a 'siteFile' and its text as 'site'");
    }
  }

  public QueueConfig parse() {
    return parse(QueueConfig.DEFAULT_SCHEDULER);
  }

  /** Parses the file. {@code scheduler} is the plugin for a YAML file that names none. */
  public QueueConfig parse(String scheduler) {
    HadoopConfiguration hadoop = new HadoopConfiguration();
    int siteNumber = siteRoot().map(hadoop::add).orElse(0);
    XmlElement xml = XmlTree.isXml(text) ? XmlTree.parse(file, text) : null;
    // A capacity file is loaded on top of the site's, so each may use the other's properties.
    int fileNumber = xml != null && isConfiguration(xml) ? hadoop.add(xml) : 0;
    List<Setting> properties = hadoop.valuesFrom(siteNumber, QueueText::isSchedulerProperty);
    if (xml != null) {
      Setting root = fileNumber == 0 ? xml.toSetting() : resolved(xml, hadoop, fileNumber);
      return new QueueConfig(null, root, properties, warningsOf(hadoop));
    }
    Setting whole = parseYaml(file, text);
    if (whole.children().isEmpty() && whole.text().isBlank()) {
      throw whole.refusal("the file is empty; for no queues, write 'scheduler: fair'");
    }
    List<Setting> rest = whole.entries().stream().filter(entry -> !entry.is("scheduler")).toList();
    return new QueueConfig(
        whole.find("scheduler").orElse(QueueConfig.empty(file, 1, scheduler).scheduler()),
        new Setting(file, whole.line(), "", "", rest),
        properties,
        warningsOf(hadoop));
  }

  /** Parses YAML or JSON. */
  public static Setting parseYaml(String source, String text) {
    return setting("", Documents.parse(source, text.getBytes(UTF_8)));
  }

  private static String textOf(Path file) {
    return XmlTree.decode(file.toString(), Documents.bytesOf(file));
  }

  /** A site file of its own counts before the one that the queue file carries. */
  private Optional<XmlElement> siteRoot() {
    Optional<XmlElement> root =
        site != null
            ? Optional.of(XmlTree.parse(requireNonNullElse(siteFile, SITE), site))
            : XmlTree.instruction(file, text, SITE_INSTRUCTION)
                .map(carried -> XmlTree.parse(file, carried));
    if (root.isPresent() && !isConfiguration(root.get())) {
      throw root.get().as(root.get().name()).refusal("a " + SITE + " begins with <configuration>");
    }
    return root;
  }

  private static boolean isConfiguration(XmlElement root) {
    return root.as(root.localName()).is("configuration");
  }

  private static boolean isSchedulerProperty(String property) {
    return SCHEDULER_PREFIXES.stream().anyMatch(property::startsWith);
  }

  /**
   * Returns the file with each property only once, and with the value that Hadoop would give it.
   */
  private static Setting resolved(XmlElement root, HadoopConfiguration hadoop, int number) {
    List<Setting> properties =
        new ArrayList<>(hadoop.valuesFrom(number, QueueText::isSchedulerProperty));
    properties.addAll(hadoop.unwantedOf(number, QueueText::isSchedulerProperty));
    properties.sort(Comparator.comparingInt(Setting::line));
    return new Setting(
        root.source(),
        root.line(),
        root.localName(),
        "",
        properties.stream().map(QueueText::toElement).toList());
  }

  /**
   * Turns a property back into a {@code <property>} element. This is the reverse of {@link
   * HadoopProperties#in}.
   */
  private static Setting toElement(Setting property) {
    String source = property.source();
    int line = property.line();
    return new Setting(
        source,
        line,
        "property",
        "",
        List.of(
            new Setting(source, line, "name", property.name(), List.of()),
            new Setting(source, line, "value", property.text(), List.of())));
  }

  private static List<String> warningsOf(HadoopConfiguration hadoop) {
    return hadoop.warnings().stream()
        .filter(warning -> warning.name().isEmpty() || isSchedulerProperty(warning.name()))
        .limit(MAX_WARNINGS)
        .map(warning -> warning.describe(warning.text()))
        .toList();
  }

  private static Setting setting(String name, Value value) {
    String text = value.isText() ? value.text() : "";
    if (Stream.of(name, text)
        .anyMatch(each -> XmlTree.TYPOGRAPHIC_QUOTE.matcher(each).lookingAt())) {
      throw value.refusal(XmlTree.RETYPE_QUOTES);
    }
    List<Setting> children = new ArrayList<>();
    if (value.isList()) {
      value.items().forEach(item -> children.add(setting("", item)));
    } else if (!value.isText()) {
      value.entries().forEach((key, entry) -> children.add(setting(key.strip(), entry)));
    }
    return new Setting(value.place().source(), value.line(), name, text, children);
  }
}
