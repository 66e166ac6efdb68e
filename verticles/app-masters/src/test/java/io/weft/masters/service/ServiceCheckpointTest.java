package io.weft.masters.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ServiceCheckpointTest {
  @Test
  void aCheckpointOfVersion1OpensAndALaterOneIsRefused() {
    // The version; one slot, api[0], at its seventh attempt, after two failures of version 1.
    String saved =
        "01" + "00000001" + "0003617069" + "00000000" + "00000007" + "00000002" + "00000001";
    ServiceSpec service = ServiceSpec.of("api", 1, TaskSpec.DEFAULT_SIZE, Launch.of("serve"));
    ServicePlan plan = new ServicePlan(1);

    plan.restore(HexFormat.of().parseHex(saved));

    assertThat(HexFormat.of().formatHex(plan.save()))
        .isEqualTo("02" + saved.substring(2) + "00000000");
    plan.want(new Revision(1, 1, Map.of(), AppSpec.ofServices("app", List.of(service))), 0);
    assertThat(((Step.Start) plan.reconcile(0).get(0)).ask().firstTask().attempt()).isEqualTo(8);
    assertThatThrownBy(() -> plan.restore(new byte[] {3})).hasMessageContaining("version 3");
  }
}
