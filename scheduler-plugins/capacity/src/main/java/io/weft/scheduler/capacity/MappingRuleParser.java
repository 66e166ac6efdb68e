package io.weft.scheduler.capacity;

import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.Setting;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads Hadoop's queue mappings, in the legacy format ({@code u:USER:QUEUE}) or in JSON. */
final class MappingRuleParser {
  private static final String PREFIX = CapacityXmlParser.PREFIX;

  private MappingRuleParser() {}

  static List<MappingRule> read(
      HadoopProperties properties, QueueHierarchy hierarchy, QueueFile file) {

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
      return file.parseJson(json).only("rules").at("rules").items().stream()
          .map(rule -> fromJson(rule).validate(hierarchy, rule))
          .toList();
    }
    return Stream.concat(
            legacyRules(properties.find(PREFIX + "queue-mappings"), "", hierarchy).stream(),
            legacyRules(
                properties.find(PREFIX + "queue-placement-rules.app-name"),
                "application:",
                hierarchy)
                .stream())
        .toList();
  }

  private static List<MappingRule> legacyRules(
      Optional<Setting> property, String typePrefix, QueueHierarchy hierarchy) {
    if (property.isEmpty()) {
      return List.of();
    }
    Setting list = property.get();
    return Stream.of(list.value().split("[,\n]"))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .map(entry -> fromLegacy(typePrefix + entry, list).validate(hierarchy, list))
        .toList();
  }

  private static MappingRule fromLegacy(String entry, Setting where) {
    String[] parts = entry.split("\\s*:\\s*", -1);
    String type = Map.of("u", "user", "g", "group", "application", "application").get(parts[0]);
    if (type == null || parts.length != 3 || parts[1].isEmpty() || parts[2].isEmpty()) {
      throw where.refusal("'" + entry + "' is not a mapping; write u:USER:QUEUE or g:GROUP:QUEUE");
    }
    return new MappingRule(
        MappingRule.matching(type, parts[1]),
        MappingRule.Action.PLACE,
        parts[2],
        true,
        MappingRule.Action.USE_DEFAULT);
  }

  private static MappingRule fromJson(Setting rule) {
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
    return new MappingRule(
        MappingRule.matching(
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

  private static MappingRule.Action action(String word) {
    return switch (word) {
      case "skip" -> MappingRule.Action.SKIP;
      case "reject" -> MappingRule.Action.REJECT;
      case "defaultQueue", "placeDefault" -> MappingRule.Action.USE_DEFAULT;
      case "setDefaultQueue" -> MappingRule.Action.SET_DEFAULT;
      default -> MappingRule.Action.PLACE;
    };
  }
}
