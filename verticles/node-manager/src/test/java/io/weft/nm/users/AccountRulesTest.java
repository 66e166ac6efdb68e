package io.weft.nm.users;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.cluster.host.FileOwners;
import io.weft.protocol.Caller;
import io.weft.protocol.document.Documents;
import org.junit.jupiter.api.Test;

class AccountRulesTest {
  @Test
  void withoutASandboxANodeTrustsTheUserOfTheFirstTokenUnlessItsSettingsSayOtherwise() {
    assertThat(read("{}").withoutSandbox()).isEqualTo(Caller.localUser());
    assertThat(read("withoutSandbox: ann").withoutSandbox()).isEqualTo("ann");
    assertThat(read("withoutSandbox: everyone").withoutSandbox()).isNull();
    assertThatThrownBy(() -> read("withoutSandbox: ann, bob"))
        .hasMessageContainingAll("nm.yaml", "withoutSandbox", "one user's name");
  }

  @Test
  void rootOrASandboxLetsANodeTakeEveryonesWork() {
    Accounts.Rules rules = read("withoutSandbox: ann");

    assertThat(rules.onlyUser(true)).isNull();
    assertThat(rules.onlyUser(false)).isEqualTo(FileOwners.isRoot() ? null : "ann");
  }

  private static Accounts.Rules read(String yaml) {
    return Accounts.Rules.read(Documents.parse("nm.yaml", yaml.getBytes(UTF_8)));
  }
}
