@NullMarked
package io.weft.journal.storage;

import org.jspecify.annotations.NullMarked;
