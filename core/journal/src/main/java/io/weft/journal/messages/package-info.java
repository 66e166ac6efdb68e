@NullMarked
package io.weft.journal.messages;

import org.jspecify.annotations.NullMarked;
