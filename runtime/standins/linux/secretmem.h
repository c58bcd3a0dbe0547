/* Stand-in: no page belongs to a file. */
#define folio_is_secretmem(folio) false
#define secretmem_mapping(mapping) false
