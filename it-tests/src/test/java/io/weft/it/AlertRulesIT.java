package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.weft.it.support.Needs;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the shipped alert rules with Prometheus's own tool. */
class AlertRulesIT {
  private static final Path RULES = Weft.PROJECT.resolve("config/prometheus/weft-alerts.yml");
  private static final Path CASES =
      Weft.PROJECT.resolve("it-tests/src/test/resources/prometheus/alert-tests.yml");

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void promtoolPassesEveryCase() {
    Needs.program("promtool");
    weft.exec("promtool", "check", "rules", "--lint-fatal", RULES.toString()).exitsWith(0);
    weft.exec("promtool", "test", "rules", CASES.toString()).exitsWith(0);
  }

  @Test
  void everyRuleHasACaseInWhichItFiresAndOneInWhichItIsSilent() throws IOException {
    YAMLMapper yaml = new YAMLMapper();
    List<String> alerts = yaml.readTree(RULES.toFile()).findValuesAsText("alert");
    List<JsonNode> cases = yaml.readTree(CASES.toFile()).findParents("alertname");

    assertThat(alerts)
        .isNotEmpty()
        .allSatisfy(
            alert ->
                assertThat(cases)
                    .as(alert)
                    .filteredOn(each -> each.get("alertname").asText().equals(alert))
                    .extracting(each -> each.get("exp_alerts").isEmpty())
                    .contains(true, false));
  }
}
