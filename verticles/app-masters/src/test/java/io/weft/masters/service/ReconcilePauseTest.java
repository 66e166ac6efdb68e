package io.weft.masters.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReconcilePauseTest {
  @Test
  void aLargeServiceGathersEventsAfterAPassAndASmallOneDoesNot() {
    assertThat(reconciledAtZero(1000).pauseMillis(10)).isEqualTo(40);
    assertThat(reconciledAtZero(1000).pauseMillis(60)).isZero();
    assertThat(reconciledAtZero(19).pauseMillis(0)).isZero();
  }

  private static ServicePlan reconciledAtZero(int instances) {
    ServiceSpec service =
        ServiceSpec.of("api", instances, TaskSpec.DEFAULT_SIZE, Launch.of("true"));
    ServicePlan plan = new ServicePlan(1);
    plan.want(new Revision(1, 1, Map.of("api", 1), AppSpec.ofServices("app", List.of(service))), 0);
    assertThat(plan.pauseMillis(0)).as("before the first pass").isZero();
    plan.reconcile(0);
    return plan;
  }
}
