package io.weft.scheduler.capacity;

import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads Hadoop's queue mappings, in their short form and in JSON. */
final class MappingsXml {
  private static final String PREFIX = CapacityXml.PREFIX;

  private MappingsXml() {}

  static List<Mapping> read(HadoopProperties properties, Layout layout, QueueFile file) {
    List<Mapping> mappings = new ArrayList<>();
    Optional<Setting> format = properties.find(PREFIX + "mapping-rule-format");
    if (format.isPresent() && format.get().oneOf("legacy", "json").equals("json")) {
      Setting json =
          properties
              .find(PREFIX + "mapping-rule-json")
              .orElseThrow(
                  () ->
                      format
                          .get()
                          .refusal(
                              "the rules must stand in this file, as "
                                  + PREFIX
                                  + "mapping-rule-json"));
      file.parseJson(json)
          .only("rules")
          .at("rules")
          .items()
          .forEach(rule -> mappings.add(fromJson(rule).checked(layout, rule)));
      return mappings;
    }
    properties
        .find(PREFIX + "queue-mappings")
        .ifPresent(
            list ->
                entries(list)
                    .forEach(entry -> mappings.add(legacy(entry, list).checked(layout, list))));
    properties
        .find(PREFIX + "queue-placement-rules.app-name")
        .ifPresent(
            list ->
                entries(list)
                    .forEach(
                        entry ->
                            mappings.add(
                                legacy("application:" + entry, list).checked(layout, list))));
    return mappings;
  }

  private static Stream<String> entries(Setting list) {
    return Stream.of(list.value().split("[,\n]"))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty());
  }

  private static Mapping legacy(String entry, Setting where) {
    String[] parts = entry.split("\\s*:\\s*", -1);
    String type = Map.of("u", "user", "g", "group", "application", "application").get(parts[0]);
    if (type == null || parts.length != 3 || parts[1].isEmpty() || parts[2].isEmpty()) {
      throw where.refusal("'" + entry + "' is not a mapping; write u:USER:QUEUE or g:GROUP:QUEUE");
    }
    return new Mapping(
        Mapping.matching(type, parts[1]),
        Mapping.Action.PLACE,
        parts[2],
        true,
        Mapping.Action.USE_DEFAULT);
  }

  private static Mapping fromJson(Setting rule) {
    rule.only(
        "type",
        "matches",
        "policy",
        "parentQueue",
        "fallbackResult",
        "create",
        "value",
        "customPlacement");
    String policy =
        rule.require("policy")
            .oneOf(
                "specified",
                "reject",
                "defaultQueue",
                "user",
                "applicationName",
                "primaryGroup",
                "primaryGroupUser",
                "secondaryGroup",
                "secondaryGroupUser",
                "setDefaultQueue",
                "custom");
    String parent =
        rule.find("parentQueue")
            .filter(each -> !each.text().isBlank())
            .map(each -> each.value() + ".")
            .orElse("");
    String target =
        switch (policy) {
          case "specified" -> "%specified";
          case "user" -> parent + "%user";
          case "applicationName" -> parent + "%application";
          case "primaryGroup" -> parent + "%primary_group";
          case "primaryGroupUser" -> parent + "%primary_group.%user";
          case "secondaryGroup" -> parent + "%secondary_group";
          case "secondaryGroupUser" -> parent + "%secondary_group.%user";
          case "custom" -> rule.require("customPlacement").value();
          case "setDefaultQueue" -> rule.require("value").value();
          default -> "";
        };
    return new Mapping(
        Mapping.matching(
            rule.require("type").oneOf("user", "group", "application"),
            rule.require("matches").value()),
        action(policy),
        target,
        rule.find("create").map(Setting::flag).orElse(true),
        action(
            rule.find("fallbackResult")
                .map(each -> each.oneOf("skip", "placeDefault", "reject"))
                .orElse("skip")));
  }

  private static Mapping.Action action(String word) {
    return switch (word) {
      case "skip" -> Mapping.Action.SKIP;
      case "reject" -> Mapping.Action.REJECT;
      case "defaultQueue", "placeDefault" -> Mapping.Action.USE_DEFAULT;
      case "setDefaultQueue" -> Mapping.Action.SET_DEFAULT;
      default -> Mapping.Action.PLACE;
    };
  }
}
