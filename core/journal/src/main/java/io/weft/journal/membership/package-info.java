@NullMarked
package io.weft.journal.membership;

import org.jspecify.annotations.NullMarked;
